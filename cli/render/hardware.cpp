#include "cli/render/hardware.hpp"

#include "verifier/support/errors.hpp"

namespace warpproof::cli {

std::string render_hardware(const Result&, const Palette&) { throw InputError("this output is not available"); }

}  // namespace warpproof::cli
