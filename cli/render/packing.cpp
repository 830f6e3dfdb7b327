#include "cli/render/packing.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/beast/zlib/deflate_stream.hpp>

namespace warpproof::cli {

std::string packed(std::string_view text) {
  namespace zlib = boost::beast::zlib;
  namespace iterators = boost::archive::iterators;
  constexpr int level = 4, window_bits = 15, memory_level = 8;
  zlib::deflate_stream stream;
  stream.reset(level, window_bits, memory_level, zlib::Strategy::normal);
  std::string bytes(stream.upper_bound(text.size()), '\0');
  zlib::z_params buffers;
  buffers.next_in = text.data();
  buffers.avail_in = text.size();
  buffers.next_out = bytes.data();
  buffers.avail_out = bytes.size();
  boost::beast::error_code end;
  stream.write(buffers, zlib::Flush::finish, end);
  if (end != zlib::error::end_of_stream) throw std::runtime_error("a page could not be packed: " + end.message());
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return {Base64(bytes.data()), Base64(bytes.data() + buffers.total_out)};
}

}  // namespace warpproof::cli
