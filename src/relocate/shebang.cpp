#include "relocate/shebang.hpp"

#include "base/entry_path.hpp"
#include "base/text.hpp"

namespace envpack::relocate {
namespace {

/// With its line end.
std::string_view first_line(std::string_view text) {
  const std::size_t end = text.find('\n');
  return text.substr(0, end == npos ? npos : end + 1);
}

/// Takes one word off the front of a command, without its quotes.
std::string take_word(std::string_view& command, std::size_t unbroken_length = 0) {
  std::string word(command.substr(0, unbroken_length));
  std::size_t at = unbroken_length;
  for (char quote = 0; at < command.size(); ++at) {
    const char c = command[at];
    if (quote == 0 && (c == ' ' || c == '\t')) break;
    if (c == '\\' && quote == 0 && at + 1 < command.size()) {
      word += command[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      word += c;
    }
  }
  command = trim(command.substr(at));
  return word;
}

Shebang parse_command(std::string_view command, const PrefixMatcher& prefixes) {
  std::string interpreter = take_word(command, prefixes.leading_length(command));
  if (is_one_of(interpreter, {"/usr/bin/env", "/bin/env"})) {
    std::string_view rest = command.starts_with("-S ") ? trim(command.substr(3)) : command;
    std::string program = take_word(rest, prefixes.leading_length(rest));
    if (!program.empty() && program[0] != '-' && !contains(program, '=')) {
      return {std::move(program), std::string(rest), 0, true};
    }
  }
  return {std::move(interpreter), std::string(command)};
}

// #!/bin/sh
// '''exec' /long/path/python "$0" "$@"
// ' '''                                      (conda ends the second line with #''' instead)
std::optional<Shebang> parse_preamble(std::string_view text, const PrefixMatcher& prefixes) {
  constexpr std::string_view kStart = "'''exec' ";
  constexpr std::string_view kBesideScript = R"sh("$(dirname -- "$(realpath -- "$0")")"/)sh";
  const std::string_view line = first_line(text);
  const std::size_t end = line.rfind(R"( "$0" "$@")");
  if (!line.starts_with(kStart) || end == npos || end < kStart.size()) return std::nullopt;
  std::string_view command = line.substr(kStart.size(), end - kStart.size());
  if (command.starts_with(kBesideScript)) command.remove_prefix(kBesideScript.size());
  if (contains(command, '$') && !prefixes.may_occur_in(command, true)) return std::nullopt;
  Shebang shebang = parse_command(command, prefixes);
  shebang.length = line.size();
  if (trim(line).ends_with("'''")) return shebang;
  const std::string_view closing = first_line(text.substr(line.size()));
  if (trim(closing) != "' '''") return std::nullopt;
  shebang.length += closing.size();
  return shebang;
}

/// The environment's own equivalent of an interpreter that is somewhere else, or gone.
std::optional<std::string> equivalent_of(std::string_view name, const Relocation& relocation) {
  const std::string same = join_path("bin", name);
  if (relocation.has_entry(same)) return same;
  const bool other_major =
      name.size() > 6 && (!relocation.python || relocation.python->text()[0] != name[6]);
  if (python::is_interpreter_name(name) && !other_major && relocation.has_entry("bin/python"))
    return "bin/python";
  return std::nullopt;
}

}  // namespace

bool is_shell_name(std::string_view name) {
  return is_one_of(name, {"sh", "bash", "dash", "ksh", "zsh"});
}

bool is_system_interpreter(std::string_view path) {
  return is_one_of(parent_of(path), {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"});
}

std::optional<Shebang> parse_shebang(std::string_view head, const PrefixMatcher& prefixes) {
  if (!head.starts_with("#!")) return std::nullopt;
  head = head.substr(0, kShebangReach);
  const std::string_view line = first_line(head);
  if (line.size() == kShebangReach || contains(line, '\0')) return std::nullopt;
  Shebang shebang = parse_command(trim(line.substr(2)), prefixes);
  if (shebang.interpreter == "/bin/sh") {
    shebang = parse_preamble(head.substr(line.size()), prefixes).value_or(shebang);
  }
  shebang.length += line.size();
  if (shebang.interpreter.empty()) return std::nullopt;
  return shebang;
}

Rewrite rewrite_shebang(std::string_view head, const FileTraits& file,
                        const Relocation& relocation) {
  Rewrite rewrite;
  const auto shebang = parse_shebang(head, relocation.prefixes);
  if (!shebang) return rewrite;
  const std::string& named = shebang->interpreter;
  const std::string_view name = name_of(named);
  const bool is_program = is_in_program_directory(file.path);

  std::optional<std::string> interpreter = relocation.prefixes.entry_named_by(named);
  if (interpreter && relocation.has_entry(*interpreter)) {
    // The usual case: it names the environment's own.
  } else if (named == name) {
    // Activation would have put the environment's first on PATH.
    interpreter = join_path("bin", name);
    if (!is_program || !has_portable_header(name) || !relocation.has_entry(*interpreter)) {
      return rewrite;
    }
  } else if (named[0] != '/' || is_system_interpreter(named) || !(interpreter || is_program)) {
    return rewrite;
  } else if ((interpreter = equivalent_of(name, relocation))) {
    rewrite.findings.push_back({Code::shebang_repaired, std::string(file.path), named});
  } else {
    rewrite.findings.push_back({Code::outside_shebang, std::string(file.path), named});
    rewrite.patches.push_back({0, shebang->length, std::string(head.substr(0, shebang->length))});
    return rewrite;
  }

  Script script{file.path, *interpreter, shebang->flags};
  std::size_t length = shebang->length;
  // Python looks for its source encoding in the first two lines only.
  const std::string_view next = first_line(head.substr(length));
  if (python::is_interpreter_name(name) && next.starts_with('#') && next.ends_with('\n') &&
      (contains(next, "coding:") || contains(next, "coding="))) {
    script.coding_line = next;
    length += next.size();
  }
  std::string header = script_header(script, relocation);
  // A zip application may be pushed further from the start of its file, but not drawn closer.
  if (head.substr(length).starts_with("PK\3\4") && header.size() < length) {
    header.append(length - header.size(), '\n');
  }
  rewrite.patches.push_back({0, length, std::move(header)});
  return rewrite;
}

}  // namespace envpack::relocate
