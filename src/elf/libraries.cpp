#include "elf/libraries.hpp"

#include <unistd.h>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "elf/file.hpp"

namespace envpack::elf {
namespace {

// Since glibc 2.2: a header, rows of {flags, name, path, OS version, CPU features}, then strings.
std::multimap<std::string, fs::path> parse_loader_cache(std::string_view cache) {
  constexpr std::size_t kHeader = 48;
  constexpr std::size_t kRow = 24;
  std::multimap<std::string, fs::path> libraries;
  cache.remove_prefix(std::min(cache.find("glibc-ld.so.cache1.1"), cache.size()));
  if (cache.size() < kHeader) return libraries;
  const auto string_at = [&](std::string_view field) {
    const std::string_view rest =
        cache.substr(std::min<std::size_t>(from_little_endian(field), cache.size()));
    return std::string(rest.substr(0, rest.find('\0')));
  };
  const std::size_t count = std::min<std::size_t>(from_little_endian(cache.substr(20, 4)),
                                                  (cache.size() - kHeader) / kRow);
  for (std::size_t index = 0; index < count; ++index) {
    const std::string_view row = cache.substr(kHeader + index * kRow, kRow);
    // A build for this machine's CPU features might not run on a node.
    if (from_little_endian(row.substr(16)) != 0) continue;
    libraries.emplace(string_at(row.substr(4, 4)), string_at(row.substr(8, 4)));
  }
  return libraries;
}

}  // namespace

bool is_node_library(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find(".so"));
  const bool glibc =
      name == "libnsl.so.1" || stem.starts_with("ld-linux") ||
      is_one_of(stem, {"ld64", "libc", "libm", "libdl", "libpthread", "librt", "libutil",
                       "libresolv", "libanl", "libmvec", "libBrokenLocale", "libthread_db",
                       "libnss_files", "libnss_dns", "libnss_compat", "libc_malloc_debug"});
  const bool driver = stem.starts_with("libnvidia-") || stem.ends_with("_nvidia") ||
                      is_one_of(stem, {"libcuda", "libcudadebugger", "libnvcuvid", "libnvoptix",
                                       "libhsakmt", "libdrm_amdgpu", "libze_intel_gpu"});
  return glibc || driver;
}

bool is_usual_on_nodes(std::string_view name) {
  return is_one_of(name, {"libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1", "libz.so.1",
                          "libexpat.so.1", "libcrypt.so.1", "libX11.so.6", "libXext.so.6",
                          "libXrender.so.1", "libICE.so.6", "libSM.so.6", "libGL.so.1",
                          "libglib-2.0.so.0", "libgobject-2.0.so.0", "libgthread-2.0.so.0"});
}

bool is_in_sysroot(std::string_view path) {
  return contains(path, "/sysroot/");
}

bool loads_with_glibc(const Info& elf, std::string_view path) {
  return elf.is_linux && !elf.needed.empty() && !contains(elf.interpreter, "musl") &&
         !is_in_sysroot(path);
}

std::optional<std::string> with_origin(std::string_view element, std::string_view origin) {
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    if (element.starts_with(token)) return std::string(origin).append(element.substr(token.size()));
  }
  return std::nullopt;
}

std::string from_origin(std::string_view path, std::string_view directory) {
  const std::string way = relative_path(parent_of(path), directory);
  return way == "." ? "$ORIGIN" : "$ORIGIN/" + way;
}

LibraryFinder::LibraryFinder(Platform platform, const fs::path& loader_cache)
    : platform_(platform),
      cache_(parse_loader_cache(read_file_if_present(loader_cache).value_or(""))) {}

std::optional<fs::path> LibraryFinder::find(const std::string& name,
                                            const std::vector<fs::path>& directories) const {
  std::vector<fs::path> candidates;
  if (contains(name, '/')) {
    candidates = {name};
  } else {
    for (const fs::path& directory : directories) candidates.push_back(directory / name);
    for (auto [at, end] = cache_.equal_range(name); at != end; ++at)
      candidates.push_back(at->second);
    for (const std::string& directory :
         {"lib/" + platform_.cpu() + "-linux-gnu", std::string("lib64"), std::string("lib")}) {
      candidates.push_back(fs::path("/") / directory / name);
      candidates.push_back(fs::path("/usr") / directory / name);
    }
  }
  for (const fs::path& candidate : candidates) {
    if (!candidate.is_absolute() || ::access(candidate.c_str(), R_OK) != 0) continue;
    const auto elf = parse(candidate);
    if (elf && elf->platform == platform_) return candidate;
  }
  return std::nullopt;
}

}  // namespace envpack::elf
