#include "pack/target.hpp"

#include <unistd.h>
#include <cerrno>

#include "archive/tar_writer.hpp"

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

}  // namespace

Target::Target(const PackOptions& options) {
  if (options.dry_run) {
    writer_ = std::make_unique<DiscardingWriter>();
    return;
  }
  if (options.force && !is_stream(options.output)) {
    directories_.create(absolute_path(options.output).parent_path());
  }
  output_.emplace(options.output, options.force ? OnExisting::replace : OnExisting::refuse);
  writer_ = make_tar_writer(make_gzip_codec(*output_, *options.compress_level), *options.time);
}

std::uint64_t Target::publish() {
  writer_->finish();
  if (!output_) return 0;
  output_->publish();
  return output_->size();
}

void Target::NewDirectories::create(const fs::path& directory) {
  if (is_folder(directory)) return;
  create(directory.parent_path());
  if (::mkdir(directory.c_str(), 0777) == 0) {
    paths.push_back(directory);
  } else if (const int error_number = errno; !is_folder(directory)) {
    throw file_error("create the directory", directory.string(), error_number);
  }
}

Target::NewDirectories::~NewDirectories() {
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) ::rmdir(path->c_str());
}

}  // namespace envpack
