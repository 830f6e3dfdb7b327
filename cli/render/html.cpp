#include "cli/render/html.hpp"

#include "verifier/support/errors.hpp"

namespace warpproof::cli {

std::string render_html(const std::vector<Result>&) { throw InputError("this output is not available"); }

}  // namespace warpproof::cli
