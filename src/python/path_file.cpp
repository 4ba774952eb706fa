#include "python/path_file.hpp"

#include "base/quote.hpp"
#include "base/text.hpp"

namespace envpack::python {
namespace {

bool is_import_line(std::string_view line) {
  return line.starts_with("import ") || line.starts_with("import\t");
}

}  // namespace

bool is_path_line(std::string_view line) {
  return !trim(line).empty() && !line.starts_with('#') && !is_import_line(line);
}

std::string module_imported_by(std::string_view line) {
  if (!is_import_line(line)) return {};
  line = trim(line.substr(line.find_first_of(" \t")));
  return {line.begin(), std::ranges::find_if_not(line, is_word_character)};
}

std::vector<std::string> paths_added_by(std::string_view line) {
  if (is_path_line(line)) return {std::string(trim(line))};
  std::vector<std::string> paths;
  for (const std::string_view call : {"sys.path.append(", "sys.path.insert(", "addsitedir("}) {
    const std::size_t start = is_import_line(line) ? line.find(call) : npos;
    if (start == npos) continue;
    std::string_view argument = line.substr(start + call.size());
    argument.remove_prefix(std::min(argument.find_first_not_of("-0123456789, r"), argument.size()));
    if (argument.starts_with("'/") || argument.starts_with("\"/"))
      paths.push_back(python_strings(argument)[0]);
  }
  return paths;
}

}  // namespace envpack::python
