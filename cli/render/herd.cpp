#include "cli/render/herd.hpp"

#include "verifier/support/errors.hpp"

namespace warpproof::cli {

std::string render_herd(const Result&) { throw InputError("this output is not available"); }

}  // namespace warpproof::cli
