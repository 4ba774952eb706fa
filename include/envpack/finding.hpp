#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace envpack {

enum class Severity : std::uint8_t {
  note,     ///< Nothing will fail.
  warning,  ///< Some part will fail, or everything will on some clusters.
  error,    ///< The job cannot start, or would run the wrong code.
};

/// The kinds of finding. Their names in CodeInfo are permanent; their numbers are not.
enum class Code : std::uint8_t {
  activation_not_captured,
  bytecode_not_compiled,
  editable_embedded,
  files_missing,
  link_outside,
  not_relocated,
  outside_shebang,
  pattern_unmatched,
  settings_left_out,
  shebang_repaired,
  special_file_skipped,
  system_data_missing,
};

struct CodeInfo {
  Code code;
  std::string_view name;
  Severity severity;  ///< The usual one.
  std::string_view cause;
  std::string_view symptom;  ///< What the cluster shows, if anything.
  std::string_view fix;
};

std::span<const CodeInfo> all_codes();
const CodeInfo& describe(Code code);
std::string_view to_string(Severity severity);

/// A problem in an environment or an archive.
struct Finding {
  Code code;
  std::string path;    ///< The entry concerned, if there is one.
  std::string detail;  ///< What is particular to this case.
  Severity severity = describe(code).severity;

  bool operator==(const Finding&) const = default;
};

}  // namespace envpack
