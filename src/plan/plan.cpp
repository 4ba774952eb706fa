#include "plan/plan.hpp"

#include "base/step.hpp"
#include "plan/passes.hpp"

namespace envpack::plan {

Plan make_plan(const source::Installation& installed, const Options& options, Progress& progress) {
  Plan plan{.kind = installed.kind,
            .tree = installed.tree,
            .build_prefixes = relocate::PrefixMatcher(installed.build_prefixes),
            .records = installed.records,
            .destination = options.destination};
  Selection selection(options.filters);
  const unsigned threads = options.threads;
  const bool is_thin = !options.python_prefix.empty();
  const auto pass = [&](std::string_view name, bool applies, const auto& run) {
    const Step step(progress, name);
    if (applies) step.done(run());
  };

  // clang-format off
  pass("add the base Python", installed.venv && !is_thin,
       [&] { return add_base_python(plan, installed, threads); });
  pass("link to the nodes' Python", is_thin,
       [&] { return link_to_node_python(plan, *installed.venv, options.python_prefix); });
  pass("list packages", true,
       [&] { return list_packages(plan); });
  pass("resolve links", true,
       [&] { return resolve_links(plan, installed.may.read_outside && !is_thin); });
  pass("find Python", true,
       [&] { return find_python(plan, installed); });
  pass("embed editable installs", options.embed_editables && installed.may.read_outside,
       [&] { return embed_editables(plan, threads); });
  pass("capture activation", true,
       [&] { return capture_activation(plan, installed); });
  pass("drop leftovers", true,
       [&] { return drop_leftovers(plan, installed, options.output); });
  pass("drop needless aliases", options.copy_links,
       [&] { return drop_needless_aliases(plan, installed.base); });
  pass("exclude packages", !options.exclude_packages.empty(),
       [&] { return selection.exclude_packages(plan, options.exclude_packages); });
  pass("slim", options.slim,
       [&] { return selection.slim(plan, threads); });
  pass("bundle system files", installed.base.has_value(),
       [&] { return bundle_system_files(plan, *installed.base, selection, threads); });
  pass("select", true,
       [&] { return selection.apply(plan, installed.missing); });
  pass("complete the interpreter", !plan.python.executable.empty(),
       [&] { return complete_interpreter(plan); });
  pass("choose the anchor", options.destination.empty(),
       [&] { return choose_anchor(plan); });
  pass("copy links", options.copy_links,
       [&] { return copy_links(plan); });
  pass("add parcel files", options.parcel.has_value(),
       [&] { return add_parcel_files(plan, *options.parcel); });
  pass("add missing bytecode", options.compile && plan.python.version,
       [&] { return add_missing_bytecode(plan); });
  pass("add runtime files", true,
       [&] { return add_runtime_files(plan, options.alias); });
  // clang-format on
  return plan;
}

Environment Plan::environment() const {
  return {std::string(to_string(kind)), platform ? platform->name() : "",
          python.version ? python.version->text() : "", packages};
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
