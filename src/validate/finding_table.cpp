#include <algorithm>

#include "envpack/finding.hpp"

namespace envpack {
namespace {

using enum Severity;

constexpr CodeInfo kCodes[] = {
    {Code::activation_not_captured, "activation-not-captured", warning,
     "The activation scripts did not finish, so the variables that they export are not set.", "",
     "repair the script, or set the variables with spark.executorEnv.NAME"},
    {Code::bytecode_not_compiled, "bytecode-not-compiled", note,
     "The environment's Python was not run, so files that envpack added or rewrote have no "
     "bytecode. Each worker compiles them when it imports them.",
     "", "pack on a machine that can run the environment"},
    {Code::editable_embedded, "editable-embedded", note,
     "An editable install was packed as ordinary code: these packages, and nothing else of its "
     "project.",
     "", ""},
    {Code::files_missing, "files-missing", warning,
     "Files that a package installed are no longer on disk. The environment is packed as it is.",
     "", "reinstall the package if the job needs them"},
    {Code::link_outside, "link-outside", warning,
     "A link leads out of the environment. Its target is not in the archive.",
     "No such file or directory", "replace the link with a copy, or --exclude it"},
    {Code::not_relocated, "not-relocated", warning,
     "A file names the build prefix in a way that cannot be rewritten safely. It is packed as it "
     "is.",
     "No such file or directory", "make the file use a relative path, or --exclude it"},
    {Code::outside_shebang, "outside-shebang", warning,
     "A script names an interpreter that is neither in the archive nor part of a usual system.",
     "error=2, No such file or directory",
     "reinstall the package that owns the script, or correct its first line"},
    {Code::pattern_unmatched, "pattern-unmatched", warning, "A pattern matched no file.", "",
     "patterns match whole paths from the root, as in 'share/doc/*' or '*.a'"},
    {Code::settings_left_out, "settings-left-out", note,
     "A settings file that often holds passwords was left out.", "",
     "name it in --include if the job needs it"},
    {Code::shebang_repaired, "shebang-repaired", note,
     "A script named an interpreter of another environment. It now uses the archive's own.", "",
     ""},
    {Code::special_file_skipped, "special-file-skipped", note,
     "A socket, pipe or device was left out.", "", ""},
    {Code::system_data_missing, "system-data-missing", warning,
     "This machine has none to bundle, so the job depends on what the node has.", "",
     "install the system's ca-certificates and tzdata packages, then pack again"},
};

static_assert(std::ranges::all_of(kCodes,
                                  [](const CodeInfo& info) {
                                    return &info - kCodes == static_cast<int>(info.code);
                                  }),
              "the table must follow the order of the enumeration");

}  // namespace

std::span<const CodeInfo> all_codes() {
  return kCodes;
}

const CodeInfo& describe(Code code) {
  return kCodes[static_cast<std::size_t>(code)];
}

std::string_view to_string(Severity severity) {
  return severity == error ? "error" : severity == warning ? "warning" : "note";
}

}  // namespace envpack
