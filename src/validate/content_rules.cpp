// Rules for faults that let the job start, and make it fail later.
#include <fmt/format.h>
#include <map>

#include "base/text.hpp"
#include "python/path_file.hpp"
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

using cluster::Unpacker;
using enum Severity;

constexpr CodeInfo kContentCodes[] = {
    {Code::apple_double, "apple-double", error,
     "macOS has put a file's attributes into another, whose name starts with '._'. Python and "
     "conda read such a file as they do the real one.",
     "UnicodeDecodeError, or Fatal Python error: init_import_site", kRepair},
    {Code::conda_placeholder, "conda-placeholder", warning,
     "Files hold conda's placeholder where their prefix should be. conda-unpack would replace it, "
     "but no cluster runs that.",
     "CERTIFICATE_VERIFY_FAILED, ZoneInfoNotFoundError, or another missing file", kRepair},

    {Code::crlf_shebang, "crlf-shebang", warning,
     "A script's first line ends in a carriage return, which becomes part of the interpreter's "
     "name.",
     kNoFile, "convert the script to Unix line ends"},
    {Code::leftover_prefix, "leftover-prefix", warning,
     "Files name the directory that the environment was built in, which no node has.",
     "CERTIFICATE_VERIFY_FAILED, ZoneInfoNotFoundError, or another missing file", kRepair},
    {Code::link_loop, "link-loop", warning, "A symbolic link leads round in a circle.",
     "error=40, Too many levels of symbolic links", "remove or correct the link"},
    {Code::link_outside, "link-outside", warning,
     "A link leads out of the environment. Its target is not in the archive.",
     "No such file or directory",
     "replace the link with a copy, or --exclude it; if every node has its target, --ignore "
     "link-outside"},
    {Code::outside_pth, "outside-pth", warning,
     "A .pth file or PYTHONPATH adds a directory that is not in the archive, as an editable "
     "install does.",
     "ModuleNotFoundError", "install the package in the environment, and pack that with envpack"},
    {Code::outside_shebang, "outside-shebang", warning,
     "A script starts an interpreter that is not in the archive.", kNoFile,
     "reinstall the package that owns the script, or correct its first line; for another tool's "
     "archive: envpack pack -p ARCHIVE -o fixed.tar.gz"},
    {Code::stale_bytecode, "stale-bytecode", warning,
     "Bytecode does not match its source, so every worker compiles those modules again at each "
     "start.",
     "nothing, but imports take about twice as long",
     "envpack pack -p ARCHIVE -o fixed.tar.gz --compile"},
};

void check_link(RuleContext& context, const Node& link) {
  const Resolution resolution = context.tree.resolve(link.path);
  if (context.needed_to_start.contains(&link)) return;
  if (resolution.outcome == Resolution::Outcome::loop)
    context.report({Code::link_loop, std::string(link.path)});
  if (resolution.outcome == Resolution::Outcome::outside && resolution.path == link.path) {
    context.report({Code::link_outside, std::string(link.path), "-> " + link.entry->header.link});
  }
}

void check_script(RuleContext& context, const Node& script) {
  const ContentFacts& content = content_of(script);
  const std::string& named = content.shebang->interpreter;
  const std::string& destination = context.result.requirements.destination;
  if (content.shebang_has_carriage_return) {
    context.report({Code::crlf_shebang, std::string(script.path)});
  } else if (!contains(named, '/')) {
    // Without our hook, nothing puts the environment on PATH.
    if (python::is_interpreter_name(named) && !context.tree.manifest() &&
        content.shebang->through_env) {
      context.report({Code::outside_shebang, std::string(script.path),
                      "/usr/bin/env " + named + ", which finds the node's", warning,
                      "ModuleNotFoundError"});
    }
  } else if (!relocate::is_system_interpreter(named) &&
             (destination.empty() || !is_under(named, destination))) {
    context.report({Code::outside_shebang, std::string(script.path), named});
  }
}

void check_path_file(RuleContext& context, const Node& file) {
  const std::string& destination = context.result.requirements.destination;
  for (const std::string_view line : lines(content_of(file).text)) {
    for (const std::string& path : python::paths_added_by(line)) {
      const bool is_anchored =
          context.tree.manifest() &&
          is_under(path + "/", archive::anchor_path(context.tree.manifest()->anchor));
      if (is_anchored || (!destination.empty() && is_under(path, destination))) continue;
      if (path.starts_with('/') || !normalize_path(join_path(parent_of(file.path), path)))
        context.report({Code::outside_pth, std::string(file.path), path});
    }
  }
}

void check_apple_double(RuleContext& context, const Node& file) {
  const bool is_read = name_of(parent_of(file.path)).ends_with("-packages") &&
                       ends_with_any(file.path, {".pth", ".start"});
  if (is_read) context.report({Code::apple_double, std::string(file.path)});
}

/// What a path left in this file is known to break.
std::string_view harm_of(std::string_view path) {
  constexpr std::pair<std::string_view, std::string_view> kHarms[] = {
      {"libcrypto.so", "CA certificates, and so all HTTPS"},
      {"libcurl.so", "CA certificates in libcurl"},
      {"_sysconfigdata", "time zones and sysconfig's paths"},
      {"libtinfo", "curses"},
      {"libtcl", "Tcl and tkinter"},
      {"libmagic", "libmagic"},
      {"libproj.so", "PROJ's data"},
      {"libgdal.so", "GDAL's data"},
      {"Rscript", "R"}};
  for (const auto& [start, harm] : kHarms) {
    if (name_of(path).starts_with(start)) return harm;
  }
  return {};
}

// The files could not be searched for a prefix that was not yet known. Conda's records list them.
void check_leftover_paths(RuleContext& context) {
  const Contents& tree = context.tree;
  std::map<std::string_view, const Node*> holders;
  std::string prefix = "the build prefix";
  for (const Node& node : tree.nodes()) {
    const ContentFacts& content = content_of(node);
    const bool names_prefix =
        !content.sysconfig_prefix.empty() && !relocate::is_system_prefix(content.sysconfig_prefix);
    if (content.has_placeholder || names_prefix) holders[node.path] = &node;
    if (names_prefix && !content.has_placeholder) prefix = content.sysconfig_prefix;
    for (const auto& listed : content.record ? std::span(content.record->paths)
                                             : std::span<const conda::Record::Path>()) {
      const Node* file = listed.placeholder_length > 0 ? tree.follow_in_root(listed.path) : nullptr;
      if (file != nullptr) holders[file->path] = file;
    }
  }
  const bool from_conda_pack = tree.follow_in_root("bin/conda-unpack") != nullptr;
  std::set<std::string_view> harms;
  std::vector<Finding> others;
  for (const auto& [path, node] : holders) {
    const bool is_placeholder = content_of(*node).has_placeholder || from_conda_pack;
    const Code code = is_placeholder ? Code::conda_placeholder : Code::leftover_prefix;
    const std::string_view harm = harm_of(path);
    const std::string names = is_placeholder ? "" : fmt::format("names {}; ", prefix);
    if (!harm.empty() && harms.insert(harm).second) {
      context.report({code, std::string(path), fmt::format("{}breaks {}", names, harm)});
    } else {
      others.push_back({code, std::string(path), names});
    }
  }
  if (others.empty()) return;
  others[0].detail += others.size() == 1 ? "may break what reads it"
                                         : fmt::format("and {} more files", others.size() - 1);
  context.report(others[0]);
}

void check_bytecode(RuleContext& context) {
  std::vector<std::string_view> stale;
  std::vector<std::string_view> timed;
  for (const Node& node : context.tree.nodes()) {
    const auto header = node.entry != nullptr && node.path.ends_with(".pyc")
                            ? python::BytecodeHeader::parse(facts_of(node).bytecode)
                            : std::nullopt;
    const auto name = header ? python::parse_bytecode_name(node.path) : std::nullopt;
    const Node* source = name ? context.tree.follow(name->source) : nullptr;
    if (source == nullptr || source->type() != EntryType::file) continue;
    const std::string& ours = facts_of(node).bytecode;
    const std::string& expected = facts_of(*source).bytecode;
    if (header->uses_time()) {
      (header->matches_time(source->entry->storage.time, source->entry->header.size) ? timed
                                                                                     : stale)
          .push_back(node.path);
    } else if (expected.starts_with(ours.substr(0, 8)) && expected != ours) {
      stale.push_back(node.path);
    }
  }
  const auto finding = [](const std::vector<std::string_view>& paths) {
    return Finding{Code::stale_bytecode, std::string(paths[0]), and_more(paths.size())};
  };
  if (!stale.empty()) context.report(finding(stale));
  if (!timed.empty() && context.facts.format == Format::zip)
    context.report_where(Unpacker::loses_zip_times, finding(timed));
}

void check_content(RuleContext& context) {
  for (const Node& node : context.tree.nodes()) {
    const ContentFacts& content = content_of(node);
    if (node.type() == EntryType::symlink) check_link(context, node);
    if (content.shebang && relocate::is_in_program_directory(context.tree.in_root(node.path)))
      check_script(context, node);
    if (!content.text.empty() && node.path.ends_with(".pth") &&
        !name_of(node.path).starts_with("._"))
      check_path_file(context, node);
    if (name_of(node.path).starts_with("._") && node.type() == EntryType::file)
      check_apple_double(context, node);
  }
  if (!context.tree.manifest()) check_leftover_paths(context);
  check_bytecode(context);
}

}  // namespace

const RuleSet kContentRules{kContentCodes, check_content};

}  // namespace envpack::validation
