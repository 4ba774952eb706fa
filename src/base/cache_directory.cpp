#include "base/cache_directory.hpp"

#include <fcntl.h>

#include "base/digest.hpp"

namespace envpack {

fs::path cache_directory() {
  if (const std::string own = environment_variable("ENVPACK_CACHE_DIR"); !own.empty())
    return absolute_path(expand_home(own));
  fs::path base = environment_variable("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = fs::path(environment_variable("HOME")) / ".cache";
  return base.is_absolute() ? base / "envpack" : fs::path();
}

void write_cache_file(const fs::path& path, std::string_view content) {
  try {
    make_private_directories(path.parent_path());
    const File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                    path.string());
    file.write(content);
    file.write(Digest::of(content).hex());
  } catch (const Error&) {
    return;  // The work is done again next time.
  }
}

std::optional<std::string> read_cache_file(const fs::path& path) {
  try {
    std::string bytes = read_file_if_present(path).value_or("");
    const std::size_t size = bytes.size() - std::min(bytes.size(), 2 * sizeof(Digest));
    if (!bytes.ends_with(Digest::of(std::string_view(bytes).substr(0, size)).hex()))
      return std::nullopt;
    bytes.resize(size);
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace envpack
