// The elements of one .npy file, which all ranks read or write together through MPI-IO, a bounded part of each block at a time.
#pragma once

#include <plait/detail/io/npy_elements.hpp>
#include <plait/detail/mpi/node.hpp>
#include <plait/detail/mpi/tuning.hpp>
#include <plait/detail/plan/transfer.hpp>

namespace plait::detail {

/// A block in boxes of at most so many cells, each as long as it can be in row-major order.
template <int Rank>
class block_parts {
 public:
  block_parts(const index_box<Rank>& block, index_t most) : block_(block) {
    for (int k = Rank - 1; k >= 0 && !block.is_empty(); most /= extents_[k--]) {
      extents_[k] = lesser(block.shape[k], most);
      counts_[k] = ceil_div(block.shape[k], extents_[k]);
    }
  }

  [[nodiscard]] index_t count() const { return product(counts_); }
  [[nodiscard]] index_t most_cells() const { return product(extents_); }

  /// Past the last, they are empty.
  [[nodiscard]] index_box<Rank> operator[](index_t number) const {
    if (number >= count()) return {};
    return index_box<Rank>{block_.first + unraveller<index_t, Rank>(counts_)(number) * extents_, extents_}
        .clipped_to(block_);
  }

 private:
  index_box<Rank> block_;
  dims<Rank> extents_{};
  dims<Rank> counts_{};
};

/// A row-major array that starts `offset` bytes into a file. Each call is collective, and fails on all ranks or on none.
template <int Rank>
class shared_file {
 public:
  /// `named` is for messages.
  shared_file(const char* operation, const block_op<Rank>& array, const std::filesystem::path& named,
              index_t offset, index_t element_bytes)
      : operation_(operation),
        ranks_(*array.split->ranks),
        key_(array.key),
        name_(named.string()),
        offset_(offset),
        element_bytes_(element_bytes),
        strides_(row_major_strides(array.split->shape) * splat<Rank>(element_bytes)) {}
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;
  ~shared_file() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
  }

  template <class Work>
  void together(const Work& work) const {
    detail::together(operation_, ranks_, key_, work);
  }

  void open(const std::string& path, access use) {
    together([&] {
      if (::access(path.c_str(), use == access::read ? R_OK : W_OK) != 0)
        refuse(std::generic_category().message(errno));
    });
#ifdef ROMIO_VERSION  // it takes what comes before a colon for the name of a file system
    const std::string name = path.find(':') == std::string::npos ? path : "ufs:" + path;
#else
    const std::string& name = path;
#endif
    together([&] {
      expect(MPI_File_open(ranks_.comm(), name.c_str(),
                           use == access::read ? MPI_MODE_RDONLY : MPI_MODE_WRONLY, MPI_INFO_NULL, &file_));
    });
  }

  /// Moves the cells of a box, which lie contiguously in `buffer`.
  void move(access use, const index_box<Rank>& box, void* buffer) {
    const auto bytes = static_cast<int>(product(box.shape) * element_bytes_);
    together([&] {
      MPI_Datatype cells = type_of(box);
      const int status = MPI_File_set_view(file_, offset_ + inner_product(box.first, strides_), MPI_BYTE,
                                           cells, "native", MPI_INFO_NULL);
      MPI_Type_free(&cells);
      expect(status);
    });
    together([&] {
      MPI_Status status{};
      int done = 0;
#ifdef OPEN_MPI  // its collective calls report success after a full disk, with all the bytes counted
      const auto [read, write] = std::pair(&MPI_File_read, &MPI_File_write);
#else
      const auto [read, write] = std::pair(&MPI_File_read_all, &MPI_File_write_all);
#endif
      expect(use == access::read ? read(file_, buffer, bytes, MPI_BYTE, &status)
                                 : write(file_, buffer, bytes, MPI_BYTE, &status));
      if (bytes > 0) expect(MPI_Get_count(&status, MPI_BYTE, &done));
      if (done != bytes)
        refuse("only ", done, " of ", bytes, " bytes were ", use == access::read ? "read" : "written");
    });
  }

  void sync_and_close() {
    together([&] { expect(MPI_File_sync(file_)); });
    together([&] { expect(MPI_File_close(&file_)); });
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail<io_error>(operation_, "'", name_, "': ", cause...);
  }

  void expect(int status) const {
    if (status != MPI_SUCCESS) refuse(mpi_error_text(status));
  }

  /// Not a subarray, whose extents are ints.
  [[nodiscard]] MPI_Datatype type_of(const index_box<Rank>& box) const {
    const dims<Rank> shape = box.is_empty() ? splat<Rank>(index_t{1}) : box.shape;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    expect(MPI_Type_contiguous(static_cast<int>(shape.back() * element_bytes_), MPI_BYTE, &type));
    for (int k = Rank - 2; k >= 0; --k) {
      MPI_Datatype inner = type;
      expect(MPI_Type_create_hvector(static_cast<int>(shape[k]), 1, strides_[k], inner, &type));
      MPI_Type_free(&inner);
    }
    expect(MPI_Type_commit(&type));
    return type;
  }

  const char* operation_;
  const group& ranks_;
  message_key key_;
  std::string name_;
  index_t offset_;
  index_t element_bytes_;
  dims<Rank> strides_;
  MPI_File file_ = MPI_FILE_NULL;
};

/// Calls `call(box, host cells)` for each part of this rank's block, and as often on every rank.
template <class T, int Rank, class Call>
void for_each_file_part(const shared_file<Rank>& file, const block_op<Rank>& array,
                        const index_box<Rank>& block, index_t element_bytes, const Call& call) {
  const block_parts<Rank> parts(block,
                                tuning::file_buffer_bytes / greater_of<index_t>(element_bytes, sizeof(T)));
  leaf<T, 1, host> buffer;
  file.together([&] { buffer = allocate_leaf<T, host>(dims<1>{parts.most_cells()}, lifetime::temporary); });
  const index_t rounds = subgrid(*array.split->ranks).greatest(array.key, parts.count());
  for (index_t k = 0; k < rounds; ++k) call(parts[k], make_reshape<true>(buffer, parts[k].shape));
}

/// Rank 0 makes a draft beside `path`, all fill it, and it takes the old file's place once it is whole.
template <block_node Block>
void save_blocks(const char* name, const std::filesystem::path& path, const Block& source) {
  using T = value_of<Block>;
  const partition<Block::rank>& split = *source.op.split;
  const std::string header = make_npy_header<T>(source.shape);
  std::optional<replacing_file> draft;
  shared_file<Block::rank> file(name, source.op, path, std::ssize(header), sizeof(T));
  file.together([&] {
    if (split.ranks->rank() > 0) return;
    draft.emplace(name, path).write(header.data(), header.size());
  });
  file.open(subgrid(*split.ranks).shared_text(source.op.key, draft ? draft->draft().string() : ""),
            access::write);
  const auto own = split.copies().is_first() ? split.own() : index_box<Block::rank>{};
  for_each_file_part<T>(file, source.op, own, sizeof(T), [&](const auto& box, const auto& cells) {
    file.together([&] {
      if (!box.is_empty()) transfer(cells, box.of(nth<0>(source.children), own.first));
    });
    file.move(access::write, box, cells.data);
  });
  file.sync_and_close();
  file.together([&] {
    if (draft) draft->commit();
  });
}

/// Fills an array whose axes are in the file's order.
template <block_node Block, class T = value_of<Block>>
void load_blocks(const char* name, const std::filesystem::path& path, index_t offset, bool is_swapped,
                 const npy_decoder<T>& decoder, const Block& destination) {
  const auto own = destination.op.split->own();
  shared_file<Block::rank> file(name, destination.op, path, offset, decoder.element_bytes);
  file.open(path.string(), access::read);
  std::vector<std::byte> stored;
  for_each_file_part<T>(file, destination.op, own, decoder.element_bytes,
                        [&](const auto& box, const auto& cells) {
                          file.together([&] { stored.resize(product(box.shape) * decoder.element_bytes); });
                          file.move(access::read, box, stored.data());
                          file.together([&] {
                            if (box.is_empty()) return;
                            const std::byte* next = stored.data();
                            const auto read = [&](void* to, index_t bytes) {
                              std::memcpy(to, std::exchange(next, next + bytes), bytes);
                            };
                            decoder.read(read, is_swapped, std::span(cells.data, product(box.shape)));
                            transfer(box.of(nth<0>(destination.children), own.first), cells);
                          });
                        });
}

}  // namespace plait::detail
