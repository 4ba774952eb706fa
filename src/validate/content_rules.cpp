// What lets the job start, and fails later.
#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

void check_link(Judgement& judgement, const Landed::Node& link) {
  const Resolution resolution = judgement.landed.resolve(link.path);
  if (judgement.needed_to_start.contains(&link)) return;
  if (resolution.outcome == Resolution::Outcome::loop)
    judgement.report({Code::link_loop, std::string(link.path)});
  if (resolution.outcome == Resolution::Outcome::outside && resolution.path == link.path) {
    judgement.report({Code::link_outside, std::string(link.path), "-> " + link.entry->header.link});
  }
}

void check_script(Judgement& judgement, const Landed::Node& script) {
  const ContentFacts& content = script.content();
  const std::string& named = content.shebang->interpreter;
  const std::string& destination = judgement.result.requirements.destination;
  if (content.shebang_has_carriage_return) {
    judgement.report({Code::crlf_shebang, std::string(script.path)});
  } else if (!contains(named, '/')) {
    // Without our hook, nothing puts the environment on PATH.
    if (is_python_name(named) && !judgement.landed.manifest() && content.shebang->through_env) {
      judgement.report({Code::outside_shebang, std::string(script.path),
                        "/usr/bin/env " + named + ", which finds the node's", Severity::warning,
                        "ModuleNotFoundError"});
    }
  } else if (!is_system_interpreter(named) &&
             (destination.empty() || !is_under(named, destination))) {
    judgement.report({Code::outside_shebang, std::string(script.path), named});
  }
}

void check_path_file(Judgement& judgement, const Landed::Node& file) {
  const std::string& destination = judgement.result.requirements.destination;
  for (const std::string_view line : lines(file.content().text)) {
    if (line.starts_with('#') || line.starts_with("import") ||
        (!destination.empty() && is_under(line, destination)))
      continue;
    if (line.starts_with('/') || !normalize_path(join_path(parent_of(file.path), trim(line)))) {
      judgement.report({Code::outside_pth, std::string(file.path), std::string(trim(line))});
    }
  }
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

// The prefix is not known until the stream has gone by, but conda's records list the files that
// hold it.
void check_leftover_paths(Judgement& judgement) {
  const Landed& landed = judgement.landed;
  std::map<std::string_view, const Landed::Node*> holders;
  std::string prefix = "the build prefix";
  for (const Landed::Node& node : landed.nodes()) {
    const ContentFacts& content = node.content();
    const bool names_prefix =
        !content.sysconfig_prefix.empty() && !is_system_prefix(content.sysconfig_prefix);
    if (content.has_placeholder || names_prefix) holders[node.path] = &node;
    if (names_prefix && !content.has_placeholder) prefix = content.sysconfig_prefix;
    for (const auto& listed :
         content.record ? std::span(content.record->paths) : std::span<const CondaRecord::Path>()) {
      const Landed::Node* file =
          listed.placeholder_length > 0 ? landed.follow_in_root(listed.path) : nullptr;
      if (file != nullptr) holders[file->path] = file;
    }
  }
  const bool from_conda_pack = landed.follow_in_root("bin/conda-unpack") != nullptr;
  std::set<std::string_view> harms;
  std::vector<Finding> others;
  for (const auto& [path, node] : holders) {
    const bool is_placeholder = node->content().has_placeholder || from_conda_pack;
    const Code code = is_placeholder ? Code::conda_placeholder : Code::leftover_prefix;
    const std::string_view harm = harm_of(path);
    const std::string names = is_placeholder ? "" : fmt::format("names {}; ", prefix);
    if (!harm.empty() && harms.insert(harm).second) {
      judgement.report({code, std::string(path), fmt::format("{}breaks {}", names, harm)});
    } else {
      others.push_back({code, std::string(path), names});
    }
  }
  if (others.empty()) return;
  others[0].detail += others.size() == 1 ? "may break what reads it"
                                         : fmt::format("and {} more files", others.size() - 1);
  judgement.report(others[0]);
}

void check_bytecode(Judgement& judgement) {
  std::vector<std::string_view> stale;
  std::vector<std::string_view> timed;
  for (const Landed::Node& node : judgement.landed.nodes()) {
    const auto header = node.entry != nullptr && node.path.ends_with(".pyc")
                            ? BytecodeHeader::parse(node.entry->bytecode)
                            : std::nullopt;
    const auto name = header ? parse_bytecode_name(node.path) : std::nullopt;
    const Landed::Node* source = name ? judgement.landed.follow(name->source) : nullptr;
    if (source == nullptr || source->type() != EntryType::file) continue;
    const std::string& ours = node.entry->bytecode;
    const std::string& expected = source->entry->bytecode;
    if (header->uses_time()) {
      (header->matches_time(source->entry->storage.time, source->entry->header.size) ? timed
                                                                                     : stale)
          .push_back(node.path);
    } else if (expected.starts_with(ours.substr(0, 8)) && expected != ours) {
      stale.push_back(node.path);
    }
  }
  const auto finding = [](const std::vector<std::string_view>& paths) {
    return Finding{Code::stale_bytecode, std::string(paths[0]),
                   paths.size() == 1 ? "" : fmt::format("and {} more", paths.size() - 1)};
  };
  if (!stale.empty()) judgement.report(finding(stale));
  if (!timed.empty() && judgement.facts.format == Format::zip)
    judgement.report_where(Unpacker::loses_zip_times, finding(timed));
}

}  // namespace

void check_content(Judgement& judgement) {
  for (const Landed::Node& node : judgement.landed.nodes()) {
    const ContentFacts& content = node.content();
    if (node.type() == EntryType::symlink) check_link(judgement, node);
    if (content.shebang && is_in_program_directory(judgement.landed.in_root(node.path)))
      check_script(judgement, node);
    if (!content.text.empty() && node.path.ends_with(".pth")) check_path_file(judgement, node);
    if (content.has_credentials) judgement.report({Code::credentials, std::string(node.path)});
  }
  if (!judgement.landed.manifest()) check_leftover_paths(judgement);
  check_bytecode(judgement);
}

}  // namespace envpack
