#include "source/git.hpp"

#include <boost/filesystem/operations.hpp>
#include <span>

#include "base/entry_path.hpp"
#include "base/process.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"

namespace envpack::source {
namespace {

using Statuses = std::map<std::string, GitStatus>;

/// The nearest directory, from this one up, that has an entry of that name. Empty if none has.
fs::path nearest_with(fs::path directory, const char* name) {
  while (!directory.empty() && !real_path(directory / name)) directory = directory.parent_path();
  return directory;
}

class Git {
 public:
  explicit Git(const fs::path& program) : program_(program.string()) {}

  Finished run(const fs::path& directory, const std::vector<std::string>& arguments) const {
    // fsmonitor would start a program that the repository names.
    Command command{{program_, "-c", "core.fsmonitor=false"}, own_variables(), directory.string()};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    // A git hook sets these for its own repository.
    std::erase_if(command.variables, [](const std::string& variable) {
      return variable.starts_with("GIT_") && !variable.starts_with("GIT_CONFIG");
    });
    return run_command(command);
  }

  /// False if git refuses. A file that it does not list is one that it ignores.
  bool list(const fs::path& top, const std::vector<std::string>& options,
            std::span<const std::string> files, Statuses& statuses) const {
    constexpr std::size_t kAtOnce = 300;
    for (; !files.empty(); files = files.subspan(std::min(kAtOnce, files.size()))) {
      std::vector<std::string> arguments = options;
      arguments.insert(arguments.end(), {"--literal-pathspecs", "ls-files", "-zt", "--cached",
                                         "--others", "--exclude-standard", "--"});
      for (const std::string& file : files.first(std::min(kAtOnce, files.size()))) {
        arguments.push_back(fs::path(file).lexically_relative(top).string());
        statuses[file] = GitStatus::ignored;
      }
      const Finished listed = run(top, arguments);
      if (listed.status != 0) return false;
      for (const std::string_view line : split(listed.output, '\0')) {
        if (line.size() < 3) continue;
        statuses[(top / std::string(line.substr(2))).string()] =
            line[0] == '?' ? GitStatus::untracked : GitStatus::tracked;
      }
    }
    return true;
  }

  bool list_without_repository(const fs::path& top, std::span<const std::string> files,
                               Statuses& statuses) const {
    const auto empty = StagedDirectory::scratch_in(fs::temp_directory_path());
    return run(empty.path(), {"init", "--quiet", "--bare", "--template="}).status == 0 &&
           list(top, {"--git-dir=" + empty.path().string(), "--work-tree=."}, files, statuses);
  }

 private:
  std::string program_;
};

}  // namespace

Statuses git_statuses(const fs::path& project, const std::vector<std::string>& files) {
  // A submodule is a repository of its own.
  std::map<fs::path, std::vector<std::string>> by_repository;
  std::map<std::string_view, fs::path> repositories;
  bool has_rules = false;
  for (const std::string& file : files) {
    const auto [known, is_new] = repositories.try_emplace(parent_of(file));
    if (is_new) {
      const fs::path directory = fs::path(file).parent_path();
      known->second = nearest_with(directory, ".git");
      const fs::path rules = nearest_with(directory, ".gitignore");
      has_rules =
          has_rules || rules.size() >= (known->second.empty() ? project : known->second).size();
    }
    by_repository[known->second].push_back(file);
  }

  const auto program = find_program("git", environment_variable("PATH"));
  Statuses statuses;
  for (const auto& [repository, group] : by_repository) {
    const Git git(program.value_or(""));
    // A repository of dot files in HOME may ignore everything, and so has no say about a project.
    const bool is_foreign =
        program && is_under(project.string(), repository.string()) && !repository.empty() &&
        git.run(repository, {"check-ignore", "--quiet", project.string() + "/"}).status == 0;
    const bool has_repository = !repository.empty() && !is_foreign;
    if (program && has_repository && git.list(repository, {}, group, statuses)) continue;
    if (program && has_rules &&
        git.list_without_repository(has_repository ? repository : project, group, statuses))
      continue;
    for (const std::string& file : group)
      statuses[file] = has_rules ? GitStatus::unknown : GitStatus::untracked;
  }
  return statuses;
}

}  // namespace envpack::source
