// Each thread takes a batch through every stage: read, relocate, digest, frame, compress. The data
// stays in that core's cache, and only two short steps happen in the order of the batches: finding
// duplicates, and appending the result.
#include "pack/pipeline.hpp"

#include <fmt/format.h>
#include <unordered_map>

#include "base/parallel.hpp"
#include "pack/batches.hpp"
#include "pack/loader.hpp"

namespace envpack {
namespace {

/// Turns each file that repeats an earlier one's content and mode into a hard link to it.
class DuplicateFinder {
 public:
  /// `path` must outlive this.
  void link_if_seen(Header& header, const Digest& digest, const std::string& path) {
    // Far below the limit of any file system. An empty file has nothing to save.
    constexpr unsigned kMostLinks = 1000;
    if (header.type != EntryType::file || header.size == 0) return;
    Original& original = seen_[header.mode == 0755 ? 1 : 0][digest];
    if (original.path == nullptr || ++original.links > kMostLinks) {
      original = {&path};
    } else {
      header = {path, EntryType::hard_link, header.mode, 0, *original.path};
    }
  }

 private:
  struct Original {
    const std::string* path = nullptr;
    unsigned links = 0;
  };
  std::array<std::unordered_map<Digest, Original, DigestHash>, 2> seen_;
};

class Pipeline {
 public:
  Pipeline(const Plan& plan, ArchiveWriter& writer, unsigned threads, Progress& progress)
      : plan_(plan),
        writer_(writer),
        threads_(threads),
        progress_(progress),
        compiler_(plan.inventory),
        batches_(plan, threads),
        lanes_(threads) {}

  Ledger run() {
    ledger_.entries.reserve(plan_.inventory.tree.size() + 2);
    parallel_for(batches_.all.size(), threads_, [&](std::size_t number, unsigned thread) {
      try {
        process(number, lanes_[thread]);
      } catch (...) {
        linking_.abandon();
        appending_.abandon();
        throw;
      }
    });
    report_on_bytecode();
    append_held();
    write_list(kAnchorsPath, std::exchange(ledger_.anchors, {}));
    write_list(kDigestsPath, std::exchange(ledger_.digests, {}));
    return std::move(ledger_);
  }

 private:
  struct Lane {
    std::unique_ptr<ArchiveWriter::Encoder> encoder;
    std::string buffer;
    bool ended_in_content = false;  ///< Its last batch did, rather than in a bare header.
  };

  void process(std::size_t number, Lane& lane) {
    // This bounds the memory held by finished batches that wait for a slow one.
    const std::size_t lead = 2 * threads_ + 6;
    if (number > lead) appending_.wait_for(number - lead);
    if (!lane.encoder) lane.encoder = writer_.make_encoder();

    const Batch& batch = batches_.all[number];
    Ledger ledger;
    ArchiveWriter::Append append = batch.large != nullptr
                                       ? encode_block(number, batch, lane)
                                       : encode_entries(number, batch, lane, ledger);
    appending_.post(number, [this, &batch, append = std::move(append), ledger = std::move(ledger),
                             may_stop_here = lane.ended_in_content]() mutable {
      // GNU tar accepts a stream that breaks off in a header, but not one that does in a file.
      held_.push_back(std::move(append));
      if (may_stop_here) append_held();
      ledger_.append(std::move(ledger));
      const LargeFile* file = batch.large;
      if (file != nullptr &&
          (batch.duplicate_of != nullptr || batch.block + 1 == file->block_count())) {
        ledger_.add({file->header(), {plan_.time}, file->digest(), "", file->facts()},
                    file->anchors(), file->findings());
      }
      progress_.update(done_bytes_ += batch.bytes, batches_.total_bytes);
    });
  }

  void append_held() {
    for (const ArchiveWriter::Append& append : std::exchange(held_, {})) append();
  }

  ArchiveWriter::Append encode_block(std::size_t number, const Batch& batch, Lane& lane) {
    linking_.post(number, nullptr);
    Piece piece{batch.large->header(), batch.block * Digest::kBlockSize};
    if (batch.duplicate_of == nullptr) {
      piece.data = batch.large->render(batch.block, lane.buffer);
    } else {
      piece.header = {piece.header.path, EntryType::hard_link, piece.header.mode, 0,
                      batch.duplicate_of->header().path};
    }
    lane.ended_in_content = !piece.data.empty();
    return lane.encoder->encode({&piece, 1});
  }

  ArchiveWriter::Append encode_entries(std::size_t number, const Batch& batch, Lane& lane,
                                       Ledger& ledger) {
    struct Item {
      const Entry* entry;
      Loaded loaded;
      Digest digest;
    };
    const Loader loader(plan_, compiler_);
    std::vector<Item> items;
    items.reserve(batch.end - batch.first);
    for (std::size_t index = batch.first; index < batch.end; ++index) {
      const Entry& entry = plan_.inventory.tree[index];
      auto loaded = loader.load(entry);
      if (!loaded) {
        if (!entry.to_compile) ledger.bytecode_left_out.push_back(entry.path);
        continue;
      }
      const Digest digest = Digest::of(loaded->data);
      ledger.add(facts_of(loaded->header, loaded->data, digest), loaded->anchors, loaded->findings);
      items.push_back({&entry, std::move(*loaded), digest});
    }

    linking_.wait_for(number);
    for (Item& item : items)
      duplicates_.link_if_seen(item.loaded.header, item.digest, item.entry->path);
    linking_.post(number, nullptr);

    std::vector<Piece> pieces;
    pieces.reserve(items.size());
    for (Item& item : items) {
      const std::string_view data =
          std::string_view(item.loaded.data).substr(0, item.loaded.header.size);
      pieces.push_back({std::move(item.loaded.header), 0, data});
    }
    lane.ended_in_content = !pieces.empty() && !pieces.back().data.empty();
    return lane.encoder->encode(pieces);
  }

  EntryFacts facts_of(const Header& header, std::string_view data, const Digest& digest) const {
    return {header,
            {plan_.time},
            digest,
            "",
            data.empty() ? nullptr : content_facts(header.path, data.size(), reader_of(data))};
  }

  void report_on_bytecode() {
    if (const std::size_t count = ledger_.bytecode_left_out.size(); count > 0 && !plan_.compile) {
      ledger_.findings.push_back({Code::bytecode_left_out, ledger_.bytecode_left_out[0],
                                  count == 1 ? "" : fmt::format("and {} more", count - 1)});
    }
    const auto failure = compiler_.failure();
    if (!failure) return;
    if (plan_.compile) {
      throw Error("cannot run the environment's Python to compile bytecode", *failure,
                  "pack without --compile, or on a machine that can run the environment");
    }
    ledger_.findings.push_back(
        {Code::bytecode_not_compiled, plan_.inventory.python.executable, *failure});
  }

  /// The manifest's lists describe all other entries, so they alone are out of order, at the end.
  void write_list(std::string_view path, const std::string& text) {
    const Header header{std::string(path), EntryType::file, 0644, text.size()};
    const std::size_t blocks =
        std::max<std::size_t>(1, (text.size() + Digest::kBlockSize - 1) / Digest::kBlockSize);
    Sequence sequence;
    parallel_for(blocks, threads_, [&](std::size_t block, unsigned thread) {
      Lane& lane = lanes_[thread];
      if (!lane.encoder) lane.encoder = writer_.make_encoder();
      const std::size_t offset = block * Digest::kBlockSize;
      const Piece piece{header, offset, std::string_view(text).substr(offset, Digest::kBlockSize)};
      sequence.post(block, lane.encoder->encode({&piece, 1}));
    });
    ledger_.add(facts_of(header, text, Digest::of(text)), {}, {});
  }

  const Plan& plan_;
  ArchiveWriter& writer_;
  unsigned threads_;
  Progress& progress_;
  Compiler compiler_;
  Batches batches_;
  std::vector<Lane> lanes_;
  Sequence linking_;
  Sequence appending_;
  std::vector<ArchiveWriter::Append> held_;
  DuplicateFinder duplicates_;
  Ledger ledger_;
  std::uint64_t done_bytes_ = 0;
};

}  // namespace

Ledger write_entries(const Plan& plan, ArchiveWriter& writer, unsigned threads,
                     Progress& progress) {
  return Pipeline(plan, writer, threads, progress).run();
}

}  // namespace envpack
