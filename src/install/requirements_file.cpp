// pip's requirements files. The installer reads them too: this only finds what they depend on.
#include "base/text.hpp"
#include "install/description.hpp"
#include "python/requirement.hpp"

namespace envpack::install {
namespace {

constexpr int kDeepestInclude = 8;
constexpr std::size_t kMostFiles = 1000;

std::vector<std::string> logical_lines(std::string_view text) {
  std::vector<std::string> joined(1);
  for (std::string_view line : lines(text)) {
    line = trim(line);
    if (line.starts_with('#')) line = "";
    line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    const bool goes_on = line.ends_with('\\');
    joined.back() += line.substr(0, line.size() - (goes_on ? 1 : 0));
    if (!goes_on) joined.emplace_back();
  }
  return joined;
}

/// As in "-r a", "-ra" and "--requirement=a". Empty if the line has another option, or none.
std::string_view value_of_option(std::string_view line, std::string_view brief,
                                 std::string_view full) {
  if (line.starts_with(full)) return trim(line.substr(std::min(line.size(), full.size() + 1)));
  return line.starts_with(brief) ? trim(line.substr(brief.size())) : "";
}

bool names_a_commit_or_hash(std::string_view line) {
  const std::size_t at = line.rfind('@');
  const std::string_view revision = line.substr(at == npos ? line.size() : at + 1, 40);
  return contains(line, "sha256") ||
         (revision.size() == 40 && revision.find_first_not_of("0123456789abcdef") == npos);
}

void read_requirement(std::string_view line, Description& description) {
  const std::size_t at = line.find(" @ ");
  std::string_view place = trim(at == npos ? line : line.substr(at + 3));
  if (place.starts_with('.') || place.starts_with('/') || place.starts_with("file:") ||
      (!contains(place, "://") && contains(place.substr(0, place.find_first_of(" ;")), '/')))
    return add_local_package(trim(place.substr(0, place.find_first_of("[;#"))), description);
  const auto requirement = python::Requirement::parse(line.substr(0, line.find(" --")));
  const std::string_view versions = requirement ? trim(requirement->specifiers) : "";
  const bool is_pinned = contains(line, "://")
                             ? names_a_commit_or_hash(line)
                             : versions.starts_with("==") && versions.find_first_of("*,") == npos;
  if (is_pinned && requirement) description.pinned->insert(requirement->name);
  if (!is_pinned && description.unpinned.empty())
    description.unpinned =
        requirement && !contains(line.substr(0, at), "://") ? requirement->name : "a URL";
}

}  // namespace

void read_requirements(std::string_view text, const fs::path& folder, Description& description,
                       int depth) {
  if (depth > kDeepestInclude || description.files.size() > kMostFiles)
    throw Error("cannot read " + description.request.file.string(),
                "its -r lines go round in a circle");
  for (const std::string& line : logical_lines(text)) {
    const std::string_view editable = value_of_option(line, "-e", "--editable");
    const std::string_view included = value_of_option(line, "-r", "--requirement");
    const std::string named(included.empty() ? value_of_option(line, "-c", "--constraint")
                                             : included);
    if (contains(named, "://")) {
      description.unpinned = "a file at a URL";
    } else if (!named.empty()) {
      const fs::path file =
          absolute_path(named.starts_with('/') ? fs::path(named) : folder / named);
      description.files.push_back(file);
      if (!included.empty())
        read_requirements(read_text(file), file.parent_path(), description, depth + 1);
    } else if (!editable.empty()) {
      read_requirement(contains(editable, ':') || editable[0] == '/' ? std::string(editable)
                                                                     : "./" + std::string(editable),
                       description);
    } else if (!line.empty() && !line.starts_with('-')) {
      read_requirement(line, description);
    }
  }
}

}  // namespace envpack::install
