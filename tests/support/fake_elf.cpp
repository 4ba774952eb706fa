#include "support/fake_elf.hpp"

#include <array>
#include <cstring>

namespace envpack::test {
namespace {

template <typename Record>
std::string raw(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace

// The file is mapped at address 0, so addresses are offsets.
std::string FakeElf::bytes() const {
  constexpr std::size_t kStringsAt = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Phdr);
  std::string strings(1, '\0');
  const auto add_string = [&](const std::string& text) {
    strings += text + '\0';
    return static_cast<Elf64_Word>(strings.size() - text.size() - 1);
  };
  std::string dynamic;
  const auto add_tag = [&](Elf64_Sxword tag, Elf64_Xword value) {
    dynamic += raw(Elf64_Dyn{tag, {value}});
  };
  if (!search_path.empty()) {
    add_tag(is_runpath ? DT_RUNPATH : DT_RPATH, add_string(search_path));
    strings.append(nuls_after_search_path, '\0');
  }
  for (const std::string& library : needed) add_tag(DT_NEEDED, add_string(library));
  if (!soname.empty()) add_tag(DT_SONAME, add_string(soname));
  const std::size_t interpreter_at = kStringsAt + add_string("end") + 4;
  add_string(interpreter);
  std::string needs;
  for (const elf::VersionNeed& need : versions) {
    needs += raw(
        Elf64_Verneed{1, 1, add_string(need.library), 16, &need == &versions.back() ? 0U : 32U});
    needs += raw(Elf64_Vernaux{0, 0, 2, add_string(need.version), 0});
  }
  add_tag(DT_STRTAB, kStringsAt);
  add_tag(DT_STRSZ, strings.size());
  if (!needs.empty()) add_tag(DT_VERNEED, kStringsAt + strings.size());
  add_tag(DT_NULL, 0);

  const std::size_t dynamic_at = kStringsAt + strings.size() + needs.size();
  const std::size_t loaded = dynamic_at + dynamic.size() + data.size();
  Elf64_Ehdr header{{0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1}, ET_DYN, machine, 1};
  header.e_phoff = header.e_ehsize = sizeof header;
  header.e_phentsize = sizeof(Elf64_Phdr);
  header.e_phnum = 3;
  const std::array<Elf64_Phdr, 3> segments = {
      {{PT_LOAD, PF_R, 0, 0, 0, loaded, loaded},
       {PT_DYNAMIC, PF_R, dynamic_at, dynamic_at, 0, dynamic.size()},
       {interpreter.empty() ? 0U : PT_INTERP, PF_R, interpreter_at, 0, 0, interpreter.size() + 1}}};
  return raw(header) + raw(segments) + strings + needs + dynamic + data + unloaded;
}

}  // namespace envpack::test
