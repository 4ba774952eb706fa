// Whether each native file of envpack's own archives can get the anchor open by itself.
#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "relocate/relocation.hpp"
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

constexpr CodeInfo kAnchorCodes[] = {
    {Code::not_anchored, "not-anchored", Severity::warning,
     "A native file does not load libenvpack.so. It finds its data files and its variables only if "
     "a packed program starts it.",
     "No such file or directory, or data that is silently missing",
     "start it from Python or after `source bin/activate`; pack again if an older envpack made the "
     "archive"},
};

void check_anchors(RuleContext& context) {
  const Contents& tree = context.tree;

  const Node* list = tree.follow_in_root(archive::kAnchorsPath);
  if (!tree.manifest() || tree.manifest()->anchor == 0 || list == nullptr ||
      tree.follow_in_root(archive::kRootsPath) != nullptr)
    return;
  std::map<std::string, std::vector<archive::AnchorSpan>> anchors;
  try {
    anchors = archive::parse_anchors(content_of(*list).text, false);
  } catch (const Error& error) {
    return context.report({Code::digest_mismatch, std::string(list->path), error.cause()});
  }
  const bool has_runtime = tree.manifest()->format > 1;
  for (const Node& node : tree.nodes()) {
    const auto& elf = content_of(node).elf;
    if (!elf || elf->needs(archive::kRuntimeName)) continue;
    const std::string path(tree.in_root(node.path));
    if (elf->platform.name() != context.result.requirements.platform || elf::is_in_sysroot(path))
      continue;
    const bool is_static = elf->needed.empty();
    const bool is_library = !is_static && !elf->is_program(path);
    // Python loads these. In format 1, its hook opens the anchor.
    if ((is_library && (!has_runtime || contains(path, "/site-packages/"))) ||
        (!has_runtime && python::is_interpreter_name(name_of(path))))
      continue;
    const auto spans = anchors.find(path);
    const bool holds_anchor = spans != anchors.end() && spans->second[0].offset < elf->loaded_size;
    const bool is_command =
        !is_library && elf::loads_with_glibc(*elf, path) && relocate::is_in_program_directory(path);
    if (holds_anchor || (is_command && has_runtime)) {
      context.report({Code::not_anchored, std::string(node.path),
                      !has_runtime ? "an older envpack packed it"
                      : is_static  ? "it is linked statically, and names files of the environment"
                                   : "its layout has no place for another library"});
    }
  }
}

}  // namespace

const RuleSet kAnchorRules{kAnchorCodes, check_anchors};

}  // namespace envpack::validation
