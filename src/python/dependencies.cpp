#include "python/dependencies.hpp"

#include <fmt/format.h>
#include <set>

#include "base/text.hpp"
#include "python/distribution.hpp"

namespace envpack::python {
namespace {

/// setuptools' requires.txt has sections named [EXTRA:MARKER].
std::string requirements_of_egg(std::string_view text) {
  std::string list;
  std::string marker;
  for (std::string_view line : lines(text)) {
    line = trim(line);
    if (line.starts_with('[') && line.ends_with(']')) {
      line = line.substr(1, line.size() - 2);
      const std::string_view extra = line.substr(0, line.find(':'));
      marker =
          extra.empty() ? "; extra == ''" : fmt::format("; extra == '{}'", extra.substr(0, 200));
      if (extra != line) marker += fmt::format(" and ({})", line.substr(extra.size() + 1, 500));
    } else if (!line.empty()) {
      list.append(line).append(marker).append("\n");
    }
  }
  return list;
}

// For a crafted archive: each extra has all of its package's lines read again.
constexpr std::size_t kMostBytesRead = 64 << 20;

MarkerValues marker_values(const Environment& environment) {
  return {{"implementation_name", "cpython"},
          {"os_name", "posix"},
          {"platform_machine", environment.platform.substr(environment.platform.find('-') + 1)},
          {"platform_python_implementation", "CPython"},
          {"platform_system", "Linux"},
          {"python_full_version", environment.python + ".99"},  // Taken to be the latest.
          {"python_version", environment.python},
          {"sys_platform", "linux"}};
}

}  // namespace

bool lists_requirements(std::string_view path) {
  return ends_with_any(path, {".dist-info/METADATA", ".egg-info/requires.txt"}) &&
         parent_of(parent_of(path)).ends_with("-packages");
}

std::string requirements_in(std::string_view path, std::string_view text) {
  if (path.ends_with(".txt")) return requirements_of_egg(text);
  constexpr std::string_view kField = "requires-dist:";
  std::string list;
  for (const std::string_view line : lines(text.substr(0, text.find("\n\n")))) {
    if (line.empty()) break;  // The description follows.
    if (lowercase(line.substr(0, kField.size())) == kField)
      list.append(line.substr(kField.size())).append("\n");
  }
  return list;
}

void Dependencies::add(std::string_view metadata_name, std::string_view requirements) {
  const auto package = package_of_metadata(metadata_name);
  if (!package) return;
  Distribution& distribution = installed_[normalize_name(package->name)];
  distribution.version = package->version;
  distribution.requirements += requirements;
}

std::string_view Dependencies::requirements_of(const std::string& name) const {
  const auto found = installed_.find(name);
  return found == installed_.end() ? "" : std::string_view(found->second.requirements);
}

std::set<std::string> Dependencies::named_by(std::string_view requirements,
                                             const Environment& environment) const {
  MarkerValues values = marker_values(environment);
  std::set<std::string> names;
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<std::pair<std::string_view, std::string>> pending = {{requirements, ""}};
  for (std::size_t read = 0; !pending.empty() && read < kMostBytesRead;) {
    const std::string_view text = pending.back().first;
    values["extra"] = std::move(pending.back().second);
    pending.pop_back();
    read += text.size();
    for (const std::string_view line : lines(text)) {
      const auto needed = Requirement::parse(line);
      if (!needed || !needed->applies(values)) continue;
      names.insert(needed->name);
      for (const std::string& extra : needed->extras) {
        if (seen.emplace(needed->name, extra).second)
          pending.emplace_back(requirements_of(needed->name), extra);
      }
    }
  }
  return names;
}

std::vector<Unmet> Dependencies::unmet(const Environment& environment) const {
  using Use = std::pair<std::string, std::string>;  // A distribution, and one of its extras or "".
  std::set<std::string> from_pip;
  std::vector<Use> pending;
  for (const Package& package : environment.packages) {
    if (package.manager == "pip" && from_pip.insert(normalize_name(package.name)).second)
      pending.emplace_back(normalize_name(package.name), "");
  }
  MarkerValues values = marker_values(environment);
  std::set<Use> seen;
  std::map<std::string, Unmet> found;
  for (std::size_t budget = kMostBytesRead; !pending.empty();) {
    const Use use = std::move(pending.back());
    pending.pop_back();
    const auto user = installed_.find(use.first);
    if (user == installed_.end() || !from_pip.contains(use.first) || !seen.insert(use).second)
      continue;
    if (budget < user->second.requirements.size()) break;
    budget -= user->second.requirements.size();
    values["extra"] = use.second;
    for (const std::string_view line : lines(user->second.requirements)) {
      const auto needed = Requirement::parse(line);
      if (!needed || !needed->applies(values)) continue;
      const auto other = installed_.find(needed->name);
      if (other == installed_.end() || !needed->accepts(other->second.version)) {
        Unmet unmet{use.first, *needed, other == installed_.end() ? "" : other->second.version};
        found.emplace(unmet.text(), unmet);
      }
      for (const std::string& extra : needed->extras) pending.emplace_back(needed->name, extra);
    }
  }
  std::vector<Unmet> result;
  result.reserve(found.size());
  for (auto& item : found) result.push_back(std::move(item.second));
  return result;
}

}  // namespace envpack::python
