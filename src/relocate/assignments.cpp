#include "relocate/assignments.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "relocate/rewriters.hpp"

namespace envpack::relocate {
namespace {

struct PlacedAssignment : Assignment {
  Patch removal;
};

/// The length of the expansion that `text` starts with, or of the start of ${NAME:-DEFAULT}.
std::size_t expansion_length(std::string_view text) {
  const auto through = [&](std::size_t at) { return at == npos ? text.size() : at + 1; };
  if (text.starts_with('`')) return through(text.find('`', 1));
  if (text.starts_with("$(")) return through(text.find(')'));
  if (text.starts_with("${")) return through(text.find_first_of("}-="));
  if (!text.starts_with('$')) return 0;
  return static_cast<std::size_t>(std::ranges::find_if_not(text.substr(1), is_word_character) -
                                  text.begin());
}

std::string spelled_out_part(std::string_view word) {
  std::string value;
  for (char quote = 0; !word.empty();) {
    const std::size_t skipped = quote == '\'' ? 0 : expansion_length(word);
    if (skipped > 0) {
      word.remove_prefix(skipped);
      if (value.empty() && word.substr(word.starts_with('"') ? 1 : 0).starts_with('/')) value = "~";
      continue;
    }
    if (quote == 0 ? contains("'\"", word[0]) : word[0] == quote) {
      quote = quote == 0 ? word[0] : '\0';
    } else if (word[0] != '}' || quote == '\'') {
      value += word[0];
    }
    word.remove_prefix(1);
  }
  return value;
}

std::size_t end_of_word(std::string_view code, const std::vector<Quoting>& quoting,
                        std::size_t at) {
  bool in_backticks = false;
  for (int depth = 0; at < code.size(); ++at) {
    if (quoting[at] != Quoting::bare) continue;
    in_backticks ^= code[at] == '`';
    if (depth == 0 && !in_backticks && contains(" \t\r\n;&|)", code[at])) break;
    depth += contains("({", code[at]) ? 1 : contains(")}", code[at]) && depth > 0 ? -1 : 0;
  }
  return at;
}

/// For a comment, or a script whose quoting cannot be followed.
std::size_t guess_end_of_word(std::string_view code, std::size_t at) {
  if (at < code.size() && contains("'\"", code[at])) {
    const std::size_t end = code.find_first_of(std::string{code[at], '\n'}, at + 1);
    if (end != npos && code[end] != '\n') return end + 1;
  }
  return std::min(code.find_first_of(" \t\r\n\"", at), code.size());
}

std::vector<PlacedAssignment> in_posix_script(std::string_view code) {
  const auto quoting = shell_quoting(code);
  std::vector<PlacedAssignment> found;
  std::size_t start = 0;  // Of the word.
  bool is_exported = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (is_word_character(code[at])) continue;
    const std::string name(code.substr(start, at - start));
    const bool starts_word = start == 0 || contains(" \t\r\n;&|(#\"", code[start - 1]);
    if (code[at] == '=' && starts_word && archive::is_variable_name(name)) {
      const bool is_bare = quoting && (*quoting)[start] == Quoting::bare;
      const std::size_t end =
          is_bare ? end_of_word(code, *quoting, at + 1) : guess_end_of_word(code, at + 1);
      // Either form leaves the node's own value as it is.
      found.push_back(
          {{name, spelled_out_part(code.substr(at + 1, end - at - 1)), is_bare || !quoting},
           {at, end - at, is_exported || !is_bare ? "" : fmt::format("=${{{}-}}", name)}});
      at = end;
    }
    is_exported =
        (is_exported || name == "export") && at < code.size() && !contains("\n;&|", code[at]);
    start = at + 1;
  }
  return found;
}

/// The lines of fish, csh and PowerShell: `set -gx A b`, `setenv A b` and `$Env:A = "b"`.
std::vector<PlacedAssignment> in_other_script(std::string_view code) {
  std::vector<PlacedAssignment> found;
  for (const std::string_view line : lines(code)) {
    std::string_view rest = line.substr(std::min(line.find_first_not_of(" \t#@"), line.size()));
    const std::string start = lowercase(rest.substr(0, rest.find_first_of(" \t:")));
    if (!is_one_of(start, {"set", "setenv", "$env"}) || start.size() == rest.size()) continue;
    rest = trim(rest.substr(start.size() + 1));
    while (rest.starts_with('-')) rest = trim(rest.substr(std::min(rest.find(' '), rest.size())));
    if (rest.starts_with('"')) rest.remove_prefix(1);
    const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t=", name.size()), rest.size()));
    if (!archive::is_variable_name(name)) continue;
    found.push_back({{name, spelled_out_part(rest), false},
                     {static_cast<std::uint64_t>(line.data() - code.data()), line.size(), ""}});
  }
  return found;
}

std::vector<PlacedAssignment> in_script(std::string_view path, std::string_view code) {
  return ends_with_any(path, {".fish", ".csh", ".ps1", ".bat"}) ? in_other_script(code)
                                                                : in_posix_script(code);
}

bool is_variable_list(std::string_view path) {
  return path == "conda-meta/state" || parent_of(path) == "etc/conda/env_vars.d";
}

/// Null if the file has none.
nlohmann::json* variables_in(nlohmann::json& file, std::string_view path) {
  nlohmann::json* variables =
      path == "conda-meta/state" && file.contains("env_vars") ? &file["env_vars"] : &file;
  return variables->is_object() ? variables : nullptr;
}

/// Nothing deeper than a variable's value, since copying or printing that would recurse.
nlohmann::json parse_variable_list(std::string_view text) {
  const auto is_shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 2; };
  return nlohmann::json::parse(text, is_shallow, false);
}

}  // namespace

bool is_activation_file(std::string_view path) {
  return is_variable_list(path) ||
         is_under_any(path, {"etc/conda/activate.d", "etc/conda/deactivate.d", "etc/envpack"});
}

std::vector<Assignment> assignments_in(std::string_view path, std::string_view text) {
  std::vector<Assignment> found;
  if (!is_variable_list(path)) {
    std::ranges::copy(in_script(path, text), std::back_inserter(found));
    return found;
  }
  nlohmann::json file = parse_variable_list(text);
  if (const nlohmann::json* variables = variables_in(file, path)) {
    for (const auto& item : variables->items()) {
      const nlohmann::json& value = item.value();
      if (value.is_null() || value.is_structured() || value == "***unset***") continue;
      found.push_back({item.key(), value.is_string() ? value.get<std::string>() : value.dump()});
    }
  }
  return found;
}

std::string without_assignments(std::string_view path, std::string_view text,
                                const std::function<bool(const std::string&)>& is_removed) {
  if (is_variable_list(path)) {
    nlohmann::json file = parse_variable_list(text);
    nlohmann::json* variables = variables_in(file, path);
    std::size_t removed = 0;
    for (const Assignment& assignment : assignments_in(path, text))
      removed += is_removed(assignment.name) ? variables->erase(assignment.name) : 0;
    return removed == 0 ? std::string(text) : file.dump() + "\n";
  }
  std::vector<Patch> patches;
  for (const PlacedAssignment& assignment : in_script(path, text)) {
    if (is_removed(assignment.name)) patches.push_back(assignment.removal);
  }
  return apply_patches(text, patches);
}

}  // namespace envpack::relocate
