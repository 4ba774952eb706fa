// Gathers what activation reads into the tree, as it is to be packed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "conda/activation.hpp"
#include "plan/passes.hpp"
#include "plan/script_capture.hpp"
#include "relocate/assignments.hpp"
#include "secrets/secrets.hpp"

namespace envpack::plan {
namespace {

Entry with_text(const Entry& entry, std::string text, const Tree& tree) {
  Entry changed = Entry::generated(entry.path, std::move(text), entry.executable);
  changed.source = tree.source_of(entry);  // So that it is relocated.
  changed.package = entry.package;
  return changed;
}

/// As a shell needs them, whatever editor saved the script.
std::string with_unix_line_ends(std::string_view code) {
  return fmt::format("{}\n", fmt::join(lines(code), "\n"));
}

std::size_t add_own_scripts(Plan& plan, const source::Installation& installed,
                            Selection& selection) {
  std::vector<conda::PixiScript> scripts;
  if (plan.kind == source::Kind::conda && installed.may.read_outside) {
    scripts = conda::pixi_activation(plan.tree.root(), plan.environment().platform, plan.findings);
  } else if (installed.venv && !installed.earlier_pack && selection.keeps("bin/activate")) {
    scripts = {{python::edits_to_activate(installed.tree.read("bin/activate"), plan.findings)}};
  }
  std::erase_if(scripts, [](const conda::PixiScript& script) { return script.code.empty(); });
  for (std::size_t index = 0; index < scripts.size(); ++index) {
    const Entry entry{fmt::format("{}/{:02}.sh", kOwnScripts, index + 1)};
    plan.tree.add(with_text(entry, with_unix_line_ends(scripts[index].code), plan.tree));
    if (!secrets::private_part_of(scripts[index].file).empty()) selection.distrust(entry.path);
  }
  return scripts.size();
}

}  // namespace

std::vector<std::pair<const Entry*, std::string>> activation_texts(const Plan& plan) {
  std::vector<const Entry*> entries = {plan.tree.find("conda-meta/state")};
  for (const char* directory : {"etc/conda", "etc/envpack"}) {
    for (const Entry& entry : plan.tree.under(directory)) entries.push_back(&entry);
  }
  std::vector<std::pair<const Entry*, std::string>> texts;
  for (const Entry* entry : entries) {
    if (entry == nullptr || !relocate::is_activation_file(entry->path)) continue;
    const Entry* file = plan.tree.follow(entry->path);
    if (file != nullptr && file->type == EntryType::file && file->error_number == 0)
      texts.emplace_back(entry, plan.tree.read(entry->path));
  }
  return texts;
}

bool is_as_installed(const Entry& entry, std::string_view text, const Plan& plan) {
  if (!plan.is_from_conda(entry) || entry.content) return false;
  const auto record =
      std::ranges::find(plan.records, plan.packages[entry.package], &conda::Record::package);
  const auto listed = std::ranges::find(record->paths, entry.path, &conda::Record::Path::path);
  const std::uint64_t hash =
      listed == record->paths.end() ? 0 : listed->original_hash | listed->installed_hash;
  return hash == 0 || hash == short_hash(sha256_of(reader_of(text)));
}

std::string take_in_activation(Plan& plan, const source::Installation& installed,
                               Selection& selection) {
  const std::size_t added = add_own_scripts(plan, installed, selection);
  std::vector<Entry> changed;
  for (const auto& [entry, text] : activation_texts(plan)) {
    const bool needs_mending = entry->package < 0 && entry->path.ends_with(".sh") &&
                               (contains(text, '\r') || without_bom(text) != text);
    std::string packed = relocate::without_assignments(
        entry->path, needs_mending ? with_unix_line_ends(text) : text,
        [&](const std::string& name) { return selection.excludes_variable(name); });
    if (packed == text) continue;
    changed.push_back(with_text(*plan.tree.follow(entry->path), std::move(packed), plan.tree));
  }
  std::string outcome =
      fmt::format("{} added, {} changed", counted(added, "script"), changed.size());
  if (!changed.empty()) plan.tree.add(std::move(changed));
  return outcome;
}

}  // namespace envpack::plan
