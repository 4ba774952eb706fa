#include "pack/target.hpp"

#include <fmt/format.h>

#include "archive/directory_writer.hpp"
#include "archive/manifest.hpp"
#include "archive/nesting_writer.hpp"
#include "archive/tar_writer.hpp"
#include "archive/zip_writer.hpp"
#include "base/text.hpp"
#include "pack/options.hpp"

namespace envpack {
namespace {

class DiscardingWriter : public ArchiveWriter {
 public:
  std::unique_ptr<Encoder> make_encoder() override { return std::make_unique<Discard>(); }
  void finish() override {}

 private:
  class Discard : public Encoder {
    Append encode(std::span<const Piece> /*batch*/) override {
      return [] {};
    }
  };
};

bool is_named_by_digest(const fs::path& output) {
  return contains(output.filename().string(), kDigestField);
}

/// Whether there is a packed environment at the arcroot, and nothing beside the way to it.
bool holds_only_a_pack(fs::path directory, const fs::path& arcroot) {
  for (const fs::path& step : arcroot) {
    if (list_directory(directory).size() != 1) return false;
    directory /= step;
  }
  return is_file(directory / std::string(kManifestPath));
}

}  // namespace

Target::Target(const PackOptions& options)
    : options_(options),
      format_(format_of(options)),
      on_existing_(options.force ? OnExisting::replace : OnExisting::refuse) {
  if (options.dry_run) {
    writer_ = std::make_unique<DiscardingWriter>();
    return;
  }
  if (options.force && !is_stream(options.output))
    directories_.emplace(absolute_path(options.output).parent_path());
  if (format_ == Format::directory) {
    check_replaceable_directory();
  } else {
    output_.emplace(options.output, on_existing_,
                    options.sha256 || !options.sbom.empty() || is_named_by_digest(options.output));
  }
  if (format_ == Format::squashfs) find_mksquashfs();
}

// Not before the scan, which would find a tree that is staged inside the environment.
ArchiveWriter& Target::writer() {
  if (writer_) return *writer_;
  if (format_ == Format::directory || format_ == Format::squashfs)
    tree_.emplace(scratch_directory(options_) / "tree");
  writer_ = make_nesting_writer(make_writer(), options_.arcroot);
  return *writer_;
}

// --force must not turn a slip such as `-o ~` into the loss of a whole tree.
void Target::check_replaceable_directory() const {
  const fs::path& path = options_.output;
  check_directory_destination(path, on_existing_);
  if (list_directory(path).empty() || holds_only_a_pack(path, options_.arcroot)) return;
  throw Error("will not replace " + path.string(), "it is a directory that envpack did not write",
              "remove it yourself, or choose another");
}

std::unique_ptr<ArchiveWriter> Target::make_writer() {
  const int level = *options_.compress_level;
  const std::int64_t time = *options_.time;
  if (tree_) return make_directory_writer(tree_->path(), time);
  if (format_ == Format::zip)
    return make_zip_writer(*output_, {level, time, options_.zip_64, scratch_directory(options_)});
  const bool is_gzip = format_ == Format::tar_gz || format_ == Format::parcel;
  return make_tar_writer(
      is_gzip ? make_gzip_codec(*output_, level) : make_frame_codec(*output_, format_, level),
      time);
}

void Target::finish(PackResult& result) {
  if (options_.dry_run) return;
  const auto check_size = [&](std::uint64_t size) {
    result.archive_bytes = size;
    if (!options_.max_size || size <= *options_.max_size) return;
    throw Error(
        "did not write " + options_.output.string(),
        fmt::format("it takes {} bytes, and --max-size allows {}", size, *options_.max_size),
        "see where the bytes go with `envpack inspect`, or try --slim");
  };
  // A stream that is too large must not get its ending.
  if (is_stream(options_.output)) check_size(output_->size());
  writer_->finish();
  if (format_ == Format::squashfs)
    write_squashfs(tree_->path(), {*options_.compress_level, *options_.time, options_.threads},
                   *output_);
  check_size(output_ ? output_->size() : result.content_bytes);
  if (output_) result.sha256 = output_->sha256();
  if (is_named_by_digest(options_.output)) {
    result.output =
        options_.output.parent_path() /
        replace_all(options_.output.filename().string(), kDigestField, result.sha256.substr(0, 16));
  }
}

void Target::publish(const PackResult& result) {
  if (options_.dry_run) return;
  if (!output_) return tree_->publish(result.output, on_existing_);
  // YARN localises a file again if its time has changed, so an equal one is left as it is.
  if (is_named_by_digest(options_.output) && is_file(result.output) &&
      sha256_of_file(File::open(result.output.string())) == result.sha256)
    return;
  output_->publish_as(result.output);
}

}  // namespace envpack
