// The parsers of an environment's programs, scripts and bytecode.
#include <array>

#include "base/text.hpp"
#include "elf/edit.hpp"
#include "fuzz/targets.hpp"
#include "python/bytecode.hpp"
#include "python/marshal.hpp"
#include "relocate/relocate.hpp"
#include "relocate/rewriters.hpp"
#include "relocate/shebang.hpp"

namespace envpack::fuzz {
namespace {

/// The relocated file, or the original if a destination does not fit.
std::string relocated(std::string_view bytes, const relocate::FileTraits& file,
                      const relocate::Relocation& relocation) {
  relocate::Rewrite rewrite;
  if (refuses([&] { rewrite = relocate::relocate_file(bytes, file, relocation); })) {
    require(relocation.mode != relocate::Relocation::Mode::anchor,
            "only a destination can be refused");
  }
  std::string result = patched(bytes, rewrite.patches);
  for (const archive::AnchorSpan& span : rewrite.anchors) {
    require(span.offset + span.length <= result.size(), "an anchor's stretch lies in the file");
    for (const archive::AnchorSpan::Site& site : span.sites) {
      require(std::string_view(result)
                  .substr(span.offset + site.offset, site.width)
                  .starts_with(relocation.replacement),
              "the anchor is where its record says");
    }
  }
  return result;
}

}  // namespace

void elf(std::string_view input) {
  const auto parsed = elf::parse(reader_of(input));
  if (!parsed) return;
  for (const elf::String& name : parsed->needed) {
    require(name.text.empty() || input.substr(name.offset).starts_with(name.text),
            "a library's name is at its offset");
  }
  for (const bool with_symbols : {false, true})
    patched(input, elf::strip_debug_sections(reader_of(input), input.size(), with_symbols));
  if (const auto growth =
          elf::add_dependency(reader_of(input), input.size(), "liba.so", "$ORIGIN")) {
    require(growth->size > input.size(), "a file with another library is longer");
    for (const Patch& patch : growth->patches)
      require(patch.length == 0 ||
                  (patch.offset <= growth->size && patch.length <= growth->size - patch.offset),
              "a patch lies inside the longer file");
  }
  if (!contains(input, '\0')) return;
  for (const relocate::Relocation& relocation : relocations()) {
    for (const relocate::FileTraits& file : {relocate::FileTraits{"bin/python3.11", true},
                                             relocate::FileTraits{"lib/a/libz.so", false, 255}}) {
      require(relocated(input, file, relocation).size() == input.size(),
              "a binary keeps its length");
    }
  }
}

void shebang(std::string_view input) {
  static const std::array<relocate::FileTraits, 8> files = {
      {{"bin/tool", true},
       {"libexec/a b/tool", true, 255},
       {"etc/conda/activate.d/a.sh"},
       {"lib/pkgconfig/a.pc"},
       {"lib/cmake/a/a.cmake"},
       {"lib/python3.11/site-packages/a.pth"},
       {"lib/python3.11/_sysconfigdata__linux.py"},
       {"share/jupyter/kernels/a/kernel.json"}}};
  if (input.empty()) return;
  const std::size_t choice = static_cast<unsigned char>(input.back());
  const std::string_view text = input.substr(0, input.size() - 1);
  const relocate::Relocation& relocation =
      relocations()[choice / files.size() % relocations().size()];
  if (const auto parsed = relocate::parse_shebang(text, relocation.prefixes))
    require(parsed->length <= text.size(), "a shebang ends inside its script");
  if (const auto quoting = relocate::shell_quoting(text))
    require(quoting->size() == text.size(), "every byte has a quoting");
  relocated(text, files[choice % files.size()], relocation);
}

void pyc(std::string_view input) {
  python::parse_bytecode_name(input);
  const auto header = python::BytecodeHeader::parse(input);
  if (!header) return;
  const std::string_view source = input.substr(header->size());
  header->accepts(source, 1);
  const auto restamped = python::BytecodeHeader::parse(header->restamped(source, 1));
  require(restamped && restamped->size() == header->size() && restamped->accepts(source, 1),
          "a restamped header accepts its source");
  if (const auto rewritten = python::with_file_name(input, "a.py")) {
    require(python::with_file_name(*rewritten, "a.py").has_value(),
            "rewritten bytecode can be followed to its end");
  }
}

}  // namespace envpack::fuzz
