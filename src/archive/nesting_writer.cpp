#include "archive/writer.hpp"
#include "base/entry_path.hpp"

namespace envpack::archive {
namespace {

class NestingWriter : public Writer {
 public:
  NestingWriter(std::unique_ptr<Writer> inner, std::string root)
      : inner_(std::move(inner)), root_(std::move(root)) {}

  Encoder make_encoder() override {
    return [this, encode = inner_->make_encoder()](std::span<const Piece> batch) {
      std::vector<Piece> pieces(batch.begin(), batch.end());
      for (Piece& piece : pieces) {
        piece.header.path = join_path(root_, piece.header.path);
        if (piece.header.type == EntryType::hard_link)
          piece.header.link = join_path(root_, piece.header.link);
      }
      return encode(pieces);
    };
  }
  void finish() override { inner_->finish(); }

 private:
  std::unique_ptr<Writer> inner_;
  std::string root_;
};

}  // namespace

std::unique_ptr<Writer> make_nesting_writer(std::unique_ptr<Writer> writer,
                                            const std::string& root) {
  if (root.empty()) return writer;
  std::vector<Piece> directories;
  for (std::string_view path = root; !path.empty(); path = parent_of(path)) {
    directories.insert(directories.begin(), {{std::string(path), EntryType::directory, 0755}});
  }
  writer->make_encoder()(directories)();
  return std::make_unique<NestingWriter>(std::move(writer), root);
}

}  // namespace envpack::archive
