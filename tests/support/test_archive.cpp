#include "support/test_archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>
#include <numeric>

#include "archive/manifest.hpp"
#include "base/text.hpp"

namespace envpack::test {
namespace {

std::string tar_record(const TestEntry& entry, char flag, const std::string& data) {
  std::string header(512, '\0');
  const auto put = [&](std::size_t at, std::string_view text) { text.copy(&header[at], 100); };
  put(0, entry.path);
  put(100, fmt::format("{:07o}", entry.mode));
  put(108, fmt::format("{:07o}", entry.owner));
  put(116, "0000000");
  put(124, fmt::format("{:011o}", data.size()));
  put(136, fmt::format("{:011o}", entry.time));
  put(148, std::string(8, ' ') + flag);
  if (entry.kind != Kind::file) put(157, entry.content);
  put(257, "ustar");
  put(263, "00");
  const auto add_byte = [](unsigned sum, unsigned char byte) { return sum + byte; };
  put(148, fmt::format("{:07o}", std::accumulate(header.begin(), header.end(), 0U, add_byte)));
  return header + data + std::string(-data.size() % 512, '\0');
}

/// Its length counts its own digits, which are padded to a fixed number.
std::string pax_line(std::string_view key, std::string_view value) {
  return fmt::format("{:06} {}={}\n", key.size() + value.size() + 9, key, value);
}

std::string deflated(std::string_view bytes, int window_bits) {
  z_stream stream{};
  EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY), Z_OK);
  std::string input(bytes);
  std::string output(deflateBound(&stream, input.size()) + 32, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return output;
}

std::string filtered(std::string_view bytes, int filter) {
  const std::unique_ptr<::archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                         archive_write_free);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  std::string output(2 * bytes.size() + 4096, '\0');
  std::size_t used = 0;
  archive_write_set_format_raw(writer.get());
  EXPECT_EQ(archive_write_add_filter(writer.get(), filter), ARCHIVE_OK);
  archive_write_open_memory(writer.get(), output.data(), output.size(), &used);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_write_header(writer.get(), entry.get());
  archive_write_data(writer.get(), bytes.data(), bytes.size());
  EXPECT_EQ(archive_write_close(writer.get()), ARCHIVE_OK);
  return output.substr(0, used);
}

std::string two_bytes(std::uint64_t value) {
  return to_little_endian(value, 2);
}

std::string four_bytes(std::uint64_t value) {
  return to_little_endian(value, 4);
}

struct ZipRecords {
  std::string local;  ///< With the data and its descriptor.
  std::string central;
};

ZipRecords zip_records(const TestEntry& entry, std::size_t offset) {
  const std::string name = entry.path + (entry.kind == Kind::directory ? "/" : "");
  const std::string data = entry.is_stored ? entry.content : deflated(entry.content, -15);
  const std::string crc = four_bytes(
      crc32_z(0, reinterpret_cast<const Bytef*>(entry.content.data()), entry.content.size()));
  const auto sums = [&](std::size_t width) {
    return crc + to_little_endian(data.size(), width) +
           to_little_endian(entry.content.size(), width);
  };
  const bool streamed = entry.descriptor != Descriptor::none;
  const std::string start = two_bytes(20) + two_bytes(streamed ? 0x808 : 0x800) +
                            two_bytes(entry.is_stored ? 0 : 8) + four_bytes(0x210000);
  const std::string extra = "UT" + two_bytes(5) + '\1' + four_bytes(entry.time);
  const std::string lengths = two_bytes(name.size()) + two_bytes(extra.size());
  const std::uint32_t type = entry.kind == Kind::directory ? S_IFDIR
                             : entry.kind == Kind::symlink ? S_IFLNK
                                                           : S_IFREG;
  return {"PK\3\4" + start + (streamed ? std::string(12, '\0') : sums(4)) + lengths + name + extra +
              data +
              (streamed ? "PK\7\10" + sums(entry.descriptor == Descriptor::wide ? 8 : 4) : ""),
          "PK\1\2\24\3" + start + sums(4) + lengths + std::string(8, '\0') +
              two_bytes(type | entry.mode) + four_bytes(offset) + name + extra};
}

}  // namespace

TestArchive TestArchive::python(const std::string& version) {
  return TestArchive()
      .elf("bin/python", {.needed = {"libc.so.6"}, .interpreter = "/lib64/ld-linux-x86-64.so.2"})
      .file("lib/python" + version + "/os.py", "import sys\n")
      .file("lib/python" + version + "/encodings/__init__.py", "import codecs\n");
}

TestArchive TestArchive::add(TestEntry entry) const {
  TestArchive copy = *this;
  copy.entries_.push_back(std::move(entry));
  return copy;
}

TestArchive TestArchive::without(const std::string& path) const {
  TestArchive copy = *this;
  std::erase_if(copy.entries_, [&](const TestEntry& entry) { return entry.path == path; });
  return copy;
}

TestArchive TestArchive::as_conda() const {
  const auto module = std::ranges::find_if(
      entries_, [](const TestEntry& entry) { return entry.path.ends_with("/os.py"); });
  return file(module->path.substr(0, module->path.find("lib/")) + "conda-meta/history", "");
}

TestArchive TestArchive::under(const std::string& directory) const {
  TestArchive copy = *this;
  for (TestEntry& entry : copy.entries_) entry.path.insert(0, directory + "/");
  return copy;
}

TestArchive TestArchive::file(const std::string& path, std::string content,
                              std::uint32_t mode) const {
  return without(path).add({path, std::move(content), mode});
}

TestArchive TestArchive::elf(const std::string& path, const FakeElf& elf,
                             std::uint32_t mode) const {
  return file(path, elf.bytes(), mode);
}

TestArchive TestArchive::link(const std::string& path, const std::string& target) const {
  return without(path).add({path, target, 0777, Kind::symlink});
}

TestArchive TestArchive::directory(const std::string& path, std::uint32_t mode) const {
  return without(path).add({path, "", mode, Kind::directory});
}

TestArchive TestArchive::with_manifest(const std::string& destination) const {
  const archive::Manifest manifest{
      {"conda", "linux-x86_64", "3.11"}, "environment", 0, destination};
  return file(std::string(archive::kManifestPath), archive::format_manifest(manifest))
      .with_digests();
}

TestArchive TestArchive::with_digests() const {
  std::string digests;
  for (const TestEntry& entry : entries_) {
    DigestStream digest;
    digest.update(entry.content);
    if (entry.kind == Kind::file)
      digests += archive::format_digest_line(entry.path, digest.finish());
  }
  return file(std::string(archive::kDigestsPath), digests);
}

std::string TestArchive::tar() const {
  std::string bytes;
  for (const TestEntry& entry : entries_) {
    const std::string pax = (entry.path.size() > 100 ? pax_line("path", entry.path) : "") +
                            (entry.has_attribute ? pax_line("LIBARCHIVE.xattr.user.a", "YQ") : "");
    if (!pax.empty()) bytes += tar_record({"PaxHeader"}, 'x', pax);
    bytes += tar_record(entry, static_cast<char>(entry.kind),
                        entry.kind == Kind::file ? entry.content : "");
  }
  return bytes + std::string(1024, '\0');
}

std::string TestArchive::tar_gz() const {
  return gzipped(tar());
}

std::string TestArchive::zip() const {
  std::string bytes;
  std::string listing;
  std::size_t listed = 0;
  for (const TestEntry& entry : entries_) {
    const ZipRecords records = zip_records(entry, bytes.size());
    bytes += records.local;
    if (!entry.is_listed) continue;
    listing += records.central;
    ++listed;
  }
  return bytes + listing + "PK\5\6" + four_bytes(0) + two_bytes(listed) + two_bytes(listed) +
         four_bytes(listing.size()) + four_bytes(bytes.size()) + two_bytes(0);
}

std::string TestArchive::bytes_for(const std::string& name) const {
  const std::string plain = name.substr(0, name.find('#'));
  if (plain.ends_with(".zip") || plain.ends_with(".jar")) return zip();
  if (plain.ends_with(".tar")) return tar();
  if (plain.ends_with(".zst")) return filtered(tar(), ARCHIVE_FILTER_ZSTD);
  if (plain.ends_with(".xz")) return filtered(tar(), ARCHIVE_FILTER_XZ);
  if (plain.ends_with(".bz2")) return filtered(tar(), ARCHIVE_FILTER_BZIP2);
  return tar_gz();
}

std::string gzipped(std::string_view bytes) {
  return deflated(bytes, 31);
}

ValidateResult validate_bytes(std::string_view bytes, const std::string& name,
                              const ClusterOptions& cluster) {
  const Scratch scratch;
  const std::size_t mark = name.find('#');
  const fs::path path = scratch / name.substr(0, mark);
  write_file(path, bytes);
  return validate({path, mark == npos ? "" : name.substr(mark + 1), cluster});
}

}  // namespace envpack::test
