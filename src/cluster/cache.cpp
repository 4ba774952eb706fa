#include <boost/filesystem/operations.hpp>

#include "base/digest.hpp"
#include "envpack/submit.hpp"
#include "envpack/unpack.hpp"

namespace envpack {
namespace {

fs::path cache_directory() {
  fs::path base = environment_variable("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = fs::path(environment_variable("HOME")) / ".cache";
  if (!base.is_absolute())
    throw Error("cannot find a cache directory", "neither HOME nor XDG_CACHE_HOME is set");
  boost::system::error_code error;
  fs::create_directories(base / "envpack", error);
  if (error) throw file_error("create the directory", (base / "envpack").string(), error.value());
  return base / "envpack";
}

}  // namespace

fs::path unpack_to_cache(const fs::path& archive, Progress& progress) {
  if (is_folder(archive)) return absolute_path(archive);
  fs::path copy =
      cache_directory() / sha256_of(reader_of(File::open(archive.string()))).substr(0, 32);
  if (is_folder(copy)) return copy;
  try {
    unpack({archive, copy}, progress);
  } catch (const Error&) {
    if (!is_folder(copy)) throw;  // Otherwise another job has just unpacked the same content.
  }
  return copy;
}

}  // namespace envpack
