// Follows the job's first step: Java starts ./ALIAS/bin/python, and Python finds its library.
#include <fmt/format.h>

#include "base/text.hpp"
#include "scan/base_python.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

using Node = Landed::Node;

constexpr std::string_view kNoSuchFile = "error=2, No such file or directory";
constexpr std::string_view kDenied = "error=13, Permission denied";

/// The directory that the archive becomes. Empty if nothing says.
std::string directory_name(const Judgement& judgement) {
  const ValidateOptions& options = judgement.options;
  if (!options.alias.empty()) return options.alias;
  if (!options.cluster.python.empty() || judgement.result.alias.empty())
    return judgement.facts.file_name;
  return judgement.result.alias;
}

std::string job_path(const Judgement& judgement, std::string_view path) {
  const std::string directory = directory_name(judgement);
  return fmt::format("./{}/{}", directory.empty() ? "ALIAS" : directory, path);
}

/// The path in the archive that the job names. Nothing, and a finding, if it names none.
std::optional<std::string> path_that_job_starts(Judgement& judgement) {
  const std::string_view given = trim(judgement.options.cluster.python);
  const std::string& found = judgement.result.interpreter;
  if (given.empty()) return judgement.options.adapt && !found.empty() ? found : "bin/python";
  const std::string& destination = judgement.result.requirements.destination;
  if (is_under(given, destination) && !destination.empty())
    return join_path(judgement.landed.root(), given.substr(destination.size() + 1));
  const std::string path = normalize_path(given).value_or("");
  const std::string directory = directory_name(judgement);
  const std::size_t slash = path.find('/');
  if (!given.starts_with('/') && slash != npos &&
      (directory.empty() || path.substr(0, slash) == directory))
    return path.substr(slash + 1);
  judgement.report(
      {Code::wrong_alias, std::string(given),
       "the path that would work is " + job_path(judgement, found.empty() ? "bin/python" : found)});
  return std::nullopt;
}

void report_missing_interpreter(Judgement& judgement) {
  const std::string& found = judgement.result.interpreter;
  const Landed& landed = judgement.landed;
  if (found.ends_with(".exe"))
    return judgement.report({Code::wrong_platform, found, "made for Windows", Severity::error,
                             std::string(kNoSuchFile)});
  const Node* named = landed.find(judgement.started);
  if (named != nullptr && named->type() == EntryType::symlink) {
    return judgement.report({Code::interpreter_dangling, judgement.started,
                             "-> " + landed.resolve(judgement.started).path});
  }
  if (found.empty()) return judgement.report({Code::no_interpreter, judgement.started});
  const bool nested = parent_of(found) != parent_of(judgement.started);
  judgement.report({nested ? Code::wrong_nesting : Code::interpreter_name, judgement.started,
                    "the path that would work is " + job_path(judgement, found)});
}

/// Whether a cluster leaves this file or directory with the mode that the archive gives it.
bool keeps_mode(const Judgement& judgement, const Cluster& cluster, const Node& node) {
  if (judgement.facts.format == Format::directory) return true;
  if (cluster.has(Unpacker::overwrites_modes)) return false;
  if (judgement.facts.format == Format::tar) return !cluster.has(Unpacker::mangles_plain_tar);
  if (judgement.facts.format != Format::zip) return true;
  return node.type() == EntryType::file &&
         !cluster.has(judgement.is_jar() ? Unpacker::loses_jar_modes : Unpacker::loses_zip_modes);
}

void check_modes(Judgement& judgement, const std::vector<const Node*>& way) {
  const Node& file = *way.back();
  // Where a directory on the way has become a text file, the job fails before any mode counts.
  const bool crosses_link = std::ranges::any_of(way, [&](const Node* node) {
    return node->type() == EntryType::symlink && is_under(judgement.started, node->path);
  });
  if (judgement.facts.format == Format::zip && judgement.is_unpacked() && !crosses_link) {
    judgement.report_where(
        judgement.is_jar() ? Unpacker::loses_jar_modes : Unpacker::loses_zip_modes,
        {Code::zip_loses_modes, judgement.started});
  }
  for (const Node* node : way) {
    if (node->entry == nullptr || node->type() == EntryType::symlink) continue;
    const std::uint32_t mode = node->entry->header.mode;
    const auto kept = [&](const Cluster& cluster) { return keeps_mode(judgement, cluster, *node); };
    const std::string detail = node->entry->storage.has_mode ? fmt::format("mode {:04o}", mode)
                                                             : "the zip records no Unix modes";
    if ((mode & 0100) == 0) {
      judgement.report_where(kept,
                             {node == &file ? Code::not_executable : Code::directory_not_searchable,
                              std::string(node->path), detail});
    } else if ((mode & 0001) == 0) {
      judgement.report_where(kept, {Code::private_modes, std::string(node->path), detail});
    }
  }
}

void check_plain_tar(Judgement& judgement, bool through_link) {
  if (judgement.facts.format != Format::tar || !judgement.is_unpacked()) return;
  const bool has_top_entry =
      std::ranges::any_of(judgement.facts.entries, [](const EntryFacts& entry) {
        return is_one_of(entry.header.path, {".", "./"});
      });
  const std::string_view symptom = has_top_entry
                                       ? "IOException: expanding ./ would create entry outside of"
                                   : through_link ? kNoSuchFile
                                                  : kDenied;
  judgement.report_where(Unpacker::mangles_plain_tar, {Code::plain_tar, judgement.started, "",
                                                       Severity::error, std::string(symptom)});
}

const Node* check_startable(Judgement& judgement, const std::string& path, int depth);

/// For the interpreter of a script, or the loader of a program.
const Node* check_helper(Judgement& judgement, const Node& user, const std::string& named,
                         Code code, int depth) {
  const std::string inside = normalize_path(named).value_or("");
  const std::string directory = directory_name(judgement);
  if (!named.starts_with('/') && !directory.empty() && is_under(inside, directory) &&
      judgement.landed.follow(inside.substr(directory.size() + 1)) != nullptr && depth < 4) {
    return check_startable(judgement, inside.substr(directory.size() + 1), depth + 1);
  }
  judgement.report({code, std::string(user.path), named, Severity::error});
  return nullptr;
}

/// Returns the file that ends up running, if one does.
const Node* check_startable(Judgement& judgement, const std::string& path, int depth) {
  std::vector<const Node*> way;
  const Resolution resolution =
      judgement.landed.resolve(path, [&](const Node& node) { way.push_back(&node); });
  judgement.needed_to_start.insert(way.begin(), way.end());
  const Node* file = judgement.landed.find(resolution.path);
  const auto fail = [&](Finding finding) {
    judgement.report(std::move(finding));
    return nullptr;
  };
  if (resolution.outcome == Resolution::Outcome::loop)
    return fail({Code::link_loop, resolution.path, "", Severity::error});
  if (resolution.outcome == Resolution::Outcome::outside) {
    const std::string target = file != nullptr ? file->entry->header.link : "";
    Finding finding{Code::interpreter_outside, resolution.path,
                    target.empty() ? "" : "-> " + target};
    // Only a home directory is likely to be on the node, and closed to the job's user.
    if (!is_under(target, "/root") && !is_under(target, "/home")) finding.symptom = kNoSuchFile;
    return fail(std::move(finding));
  }
  if (file == nullptr) {
    report_missing_interpreter(judgement);
    if (!way.empty() && way.back()->type() == EntryType::file)
      judgement.result.findings.back().symptom = "error=20, Not a directory";
    return nullptr;
  }
  if (file->type() != EntryType::file) return fail({Code::interpreter_is_directory, path});

  way.push_back(file);
  check_modes(judgement, way);
  check_plain_tar(judgement, std::ranges::count(way, EntryType::symlink, &Node::type) > 0);
  const ContentFacts& content = file->content();
  if (content.shebang_has_carriage_return)
    return fail({Code::crlf_shebang, std::string(file->path), "", Severity::error});
  if (content.shebang) {
    const std::string& named = content.shebang->interpreter;
    const bool on_node = !contains(named, '/') || is_system_interpreter(named);
    return on_node ? file : check_helper(judgement, *file, named, Code::outside_shebang, depth);
  }
  if (!content.elf || !content.elf->is_linux) {
    return fail({Code::wrong_platform, std::string(file->path),
                 content.foreign_system.empty()
                     ? "not a Linux program"
                     : fmt::format("made for {}", content.foreign_system)});
  }
  const std::string& loader = content.elf->interpreter;
  const bool is_glibc = is_one_of(parent_of(loader), {"/lib", "/lib64"}) &&
                        (contains(loader, "/ld-linux") || contains(loader, "/ld64.so"));
  if (!loader.empty() && !is_glibc)
    check_helper(judgement, *file, loader, Code::missing_loader, depth);
  return file;
}

/// For an interpreter whose name does not tell. Empty if there is no standard library either.
std::string version_of_standard_library(const Landed& landed) {
  for (const Node& node : landed.nodes()) {
    const std::string_view directory = name_of(parent_of(node.path));
    if (name_of(node.path) == "os.py" && directory.starts_with("python"))
      return std::string(directory.substr(std::string_view("python").size()));
  }
  return {};
}

void check_standard_library(Judgement& judgement) {
  const Landed& landed = judgement.landed;
  if (const Node* config =
          landed.follow(join_path(parent_of(parent_of(judgement.started)), "pyvenv.cfg"))) {
    const std::string home = parse_venv_config(config->content().text)["home"];
    if (!home.empty())
      return judgement.report({Code::venv_home, std::string(config->path), "home = " + home});
  }
  if (!judgement.executable->content().elf) return;
  std::string version = judgement.result.environment.python;
  if (version.empty()) version = version_of_standard_library(landed);
  for (std::string_view prefix = parent_of(judgement.executable->path);;
       prefix = parent_of(prefix)) {
    const auto has = [&](const std::string& path) {
      return landed.follow(join_path(prefix, path)) != nullptr;
    };
    for (const char* pattern : {"lib/python{}", "lib64/python{}", "lib/python{}t", "lib/pypy{}"}) {
      const std::string library = fmt::format(fmt::runtime(pattern), version);
      if ((has(library + "/os.py") || has(library + "/os.pyc")) && has(library + "/encodings"))
        return;
    }
    if (has(fmt::format("lib/python{}.zip", replace_all(version, ".", "")))) return;
    if (prefix.empty()) break;
  }
  judgement.report({Code::missing_stdlib,
                    join_path(landed.root(), "lib/python" + (version.empty() ? "X.Y" : version))});
}

}  // namespace

void check_launch(Judgement& judgement) {
  const auto path = path_that_job_starts(judgement);
  if (!path) return;
  judgement.started = *path;
  judgement.executable = check_startable(judgement, *path, 0);
  if (judgement.executable != nullptr) check_standard_library(judgement);

  const std::string& destination = judgement.result.requirements.destination;
  if (!destination.empty() && normalize_path(destination) != directory_name(judgement) &&
      !is_under(judgement.options.cluster.python, destination)) {
    judgement.report({Code::fixed_destination, "", destination});
  }
}

}  // namespace envpack
