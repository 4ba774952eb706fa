#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "elf/edit.hpp"

namespace envpack::elf {
namespace {

/// A release ships one beside the envpack binary.
std::optional<fs::path> find_patchelf() {
  const fs::path own = real_path("/proc/self/exe").value_or("").parent_path();
  return find_program("patchelf", own.string() + ":" + environment_variable("PATH"));
}

}  // namespace

void set_search_path(const File& copy, const SearchPath& wanted, std::string_view path) {
  const std::string what = fmt::format("cannot make {} find its libraries in the archive", path);
  const auto patchelf = find_patchelf();
  if (!patchelf) {
    throw Error(what, "its RPATH must grow, which takes patchelf, and that is not on PATH",
                "install it: `apt-get install patchelf`, `dnf install patchelf` or "
                "`conda install -c conda-forge patchelf`");
  }
  Command command{{patchelf->string(), "--set-rpath", wanted.directories, copy.proc_path()}};
  if (!wanted.is_runpath) command.arguments.insert(command.arguments.begin() + 1, "--force-rpath");
  command.merge_errors = true;
  const Finished finished = run_command(command);
  if (finished.status != 0) {
    throw Error(what, fmt::format("patchelf failed: {}", trim(finished.output)),
                "--exclude the file if the job does not need it");
  }
}

}  // namespace envpack::elf
