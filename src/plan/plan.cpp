#include "plan/plan.hpp"

#include "base/step.hpp"
#include "plan/passes.hpp"

namespace envpack::plan {

Plan make_plan(const source::Installation& installed, const Options& options, Progress& progress) {
  Plan plan{.kind = installed.kind,
            .tree = installed.tree,
            .build_prefixes = relocate::PrefixMatcher(installed.build_prefixes),
            .records = installed.records,
            .anchor = options.destination.empty() ? archive::kAnchor : 0,
            .destination = options.destination};
  Selection selection(plan.tree, options);
  const unsigned threads = options.threads;
  const bool is_thin = !options.python_prefix.empty();
  const auto pass = [&](std::string_view name, const auto& run) {
    const Step step(progress, name);
    step.done(run());
  };

  if (installed.earlier_pack && installed.earlier_pack->part != archive::Part::whole)
    keep_as_base(plan, *installed.earlier_pack, options);
  if (installed.venv && !is_thin)
    pass("add the base Python", [&] { return add_base_python(plan, installed, threads); });
  if (is_thin)
    pass("link to the nodes' Python",
         [&] { return link_to_node_python(plan, *installed.venv, options.python_prefix); });
  pass("list packages", [&] { return list_packages(plan); });
  pass("resolve links",
       [&] { return resolve_links(plan, installed.may.read_outside && !is_thin); });
  pass("find Python", [&] { return find_python(plan, installed); });
  if (!options.native_python.empty()) plan.python.command = {{options.native_python.string()}};
  if (options.embed_editables && installed.may.read_outside)
    pass("embed editable installs", [&] { return embed_editables(plan, selection, threads); });
  if (installed.venv && installed.may.read_outside && real_path(plan.tree.root() / ".git"))
    pass("screen the project", [&] { return screen_own_project(plan, selection); });
  pass("check requirements", [&] { return check_requirements(plan, installed); });
  if (!options.exclude_packages.empty() || !options.only_packages.empty())
    pass("exclude packages", [&] { return selection.exclude_packages(plan); });
  pass("take in activation", [&] { return take_in_activation(plan, installed, selection); });
  pass("capture activation", [&] { return capture_activation(plan, installed, selection); });
  pass("screen variables", [&] { return screen_variables(plan, selection); });
  pass("drop leftovers", [&] { return drop_leftovers(plan, installed, options.output); });
  if (options.copy_links)
    pass("drop needless aliases", [&] { return drop_needless_aliases(plan, installed.base); });
  if (options.split == Split::always ||
      (options.split == Split::if_there_are_any && plan.has_editables))
    plan.part = archive::Part::base;
  if (options.slim) pass("slim", [&] { return selection.slim(plan, threads); });
  if (installed.base)
    pass("bundle system files",
         [&] { return bundle_system_files(plan, *installed.base, selection, threads); });
  if (plan.part == archive::Part::base && plan.kept_base_id.empty())
    pass("split off the project", [&] { return split_off_project(plan, installed, selection); });
  pass("select", [&] { return selection.apply(plan, installed.missing); });
  if (!plan.python.executable.empty())
    pass("complete the interpreter", [&] { return complete_interpreter(plan); });
  pass("add the native runtime", [&] { return add_native_runtime(plan); });
  if (options.copy_links) pass("copy links", [&] { return copy_links(plan); });
  if (options.parcel)
    pass("add parcel files", [&] { return add_parcel_files(plan, *options.parcel); });
  if (plan.python.version)
    pass("complete the bytecode",
         [&] { return complete_bytecode(plan, selection, options.compile); });
  pass("add runtime files", [&] { return add_runtime_files(plan, options.alias); });
  return plan;
}

Environment Plan::environment() const {
  std::set<std::string> names = script_variables;
  for (const std::string& name : activation.names()) names.insert(name);
  std::vector<Package> own = packages;
  std::erase_if(own, [&](const Package& package) {
    return package.manager == "pip" && project_packages.contains(package.name);
  });
  return {std::string(to_string(kind)),
          platform ? platform->name() : "",
          python.version ? python.version->text() : "",
          std::move(own),
          {names.begin(), names.end()}};
}

relocate::Relocation Plan::relocation() const {
  using Mode = relocate::Relocation::Mode;
  const bool is_plain = destination.starts_with('/') && destination.find(' ') == std::string::npos;
  return {build_prefixes,
          destination.empty() ? Mode::anchor
          : is_plain          ? Mode::ordinary
                              : Mode::mixed,
          destination.empty() ? archive::anchor_path(anchor) : destination, python.version,
          [this](std::string_view path) {
            return tree.follow(path) != nullptr ||
                   (python.is_on_node && tree.resolve(path).path == python.executable);
          }};
}

}  // namespace envpack::plan
