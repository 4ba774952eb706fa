#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>

#include "archive/extract.hpp"
#include "base/entry_path.hpp"
#include "base/process.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "runtime/embedded.hpp"
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

void unpack_as(const cluster::Cluster& cluster, const fs::path& file, const fs::path& directory,
               Progress& progress) {
  const auto reader = archive::Reader::open(file);
  const bool is_zip = reader->format() == Format::zip;
  archive::extract(*reader, directory, progress, [&](archive::StoredEntry& entry) {
    if (cluster.has(cluster::Unpacker::overwrites_modes)) entry.header.mode = 0555;
    if (is_zip && cluster.has(cluster::Unpacker::loses_zip_modes)) entry.header.mode = 0644;
    if (is_zip && cluster.has(cluster::Unpacker::loses_zip_times))
      entry.storage.time = std::time(nullptr);
    // A link that becomes a text file is of no more use than one that leads nowhere.
    if (is_zip && cluster.has(cluster::Unpacker::loses_zip_links) &&
        entry.header.type == EntryType::symlink)
      entry.header.link = "lost-in-zip";
  });
}

bool is_part_of_glibc(std::string_view path) {
  const std::string_view name = name_of(path);
  // Before glibc 2.34 the real files had names such as libm-2.17.so.
  const std::string stem(name.substr(0, name.find("-2.")));
  return elf::is_node_library(name) || stem == "ld" || elf::is_node_library(stem + ".so") ||
         contains(path, "/gconv/");
}

std::vector<Finding> findings_of_trial(const Finished& finished, const std::string& interpreter) {
  std::vector<Finding> findings;
  std::string_view last_words;
  bool completed = false;
  bool has_module = false;
  for (const std::string_view line : lines(finished.output)) {
    const auto fields = split(line, '\t');
    if (fields.size() != 4 || fields[0] != "envpack-trial") {
      if (!trim(line).empty()) last_words = line;
      continue;
    }
    const std::string subject(fields[2]);
    completed = completed || fields[1] == "finished";
    if (fields[1] == "failed")
      findings.push_back(
          {Code::import_failed, subject, "", Severity::error, std::string(fields[3])});
    if (fields[1] == "library" && !is_part_of_glibc(subject))
      findings.push_back({Code::loaded_outside, subject});
    if (fields[1] == "module" && !std::exchange(has_module, true)) {
      findings.push_back({Code::loaded_outside, subject, fmt::format("the module {}", fields[3]),
                          Severity::error});
    }
  }
  if (!completed || finished.status != 0) {
    findings.push_back({Code::run_failed, interpreter,
                        fmt::format("exit status {}", finished.status), Severity::error,
                        std::string(last_words)});
  }
  return findings;
}

}  // namespace

std::vector<Finding> run_trial(const ValidateOptions& options, const cluster::Description& cluster,
                               const ValidateResult& judged, Progress& progress) {
  const auto scratch = StagedDirectory::scratch_in(fs::temp_directory_path());
  const fs::path root = scratch.path() / "cache";
  const fs::path container = scratch.path() / "container";
  fs::create_directory(root);
  fs::create_directory(container);
  unpack_as(cluster.clusters.back(), options.archive, root, progress);

  // The alias may come from the archive's own manifest, so it is not trusted to be one name.
  const std::string given = normalize_path(cluster.python).value_or("");
  const std::string alias = given.empty()
                                ? std::string(name_of(normalize_path(judged.alias).value_or("")))
                                : given.substr(0, given.find('/'));
  const std::string directory = alias.empty() ? "environment" : alias;
  const std::string python = given.empty() ? join_path(directory, judged.interpreter) : given;
  fs::create_symlink(root, container / directory);

  if (!options.project.empty()) {
    // Below the root, so that the trial counts its modules as the archive's own.
    const fs::path project = root / std::string(archive::kManifestDirectory) / "project";
    fs::create_directory(project);
    unpack_as(cluster.clusters.back(), options.project, project, progress);
    fs::create_symlink(project, container / (directory + std::string(archive::kProjectSuffix)));
  }

  Command command{{"./" + python, "-B", "-c", std::string(runtime::trial_py), root.string()}};
  command.arguments.insert(command.arguments.end(), options.imports.begin(), options.imports.end());
  command.directory = container.string();
  command.merge_errors = true;
  try {
    return findings_of_trial(run_command(command), judged.interpreter);
  } catch (const Error& error) {
    return {{Code::run_failed, judged.interpreter, "", Severity::error, error.cause()}};
  }
}

}  // namespace envpack::validation
