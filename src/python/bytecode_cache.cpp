// Each file ends with a digest of the rest, so one that is half written or damaged is a miss.
#include "python/bytecode_cache.hpp"

#include <fcntl.h>

#include "base/cache_directory.hpp"

namespace envpack::python {
namespace {

fs::path cached_bytecode_path(const Digest& key) {
  const fs::path cache = cache_directory();
  const std::string name = key.hex();
  return cache.empty() ? cache : cache / "bytecode" / name.substr(0, 2) / name.substr(2);
}

}  // namespace

std::optional<std::string> find_cached_bytecode(const Digest& key) {
  try {
    std::string bytes = read_file_if_present(cached_bytecode_path(key)).value_or("");
    const std::size_t size = bytes.size() - std::min(bytes.size(), key.hex().size());
    if (!bytes.ends_with(Digest::of(std::string_view(bytes).substr(0, size)).hex()))
      return std::nullopt;
    bytes.resize(size);
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void cache_bytecode(const Digest& key, std::string_view bytecode) {
  const fs::path path = cached_bytecode_path(key);
  if (path.empty()) return;
  try {
    make_private_directories(path.parent_path());
    const File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                    path.string());
    file.write(std::string(bytecode) + Digest::of(bytecode).hex());
  } catch (const Error&) {
    return;  // The next pack compiles it again.
  }
}

}  // namespace envpack::python
