#include "verifier/graph/relation.hpp"

#include "tests/catch.hpp"

using warpproof::Relation;

TEST_CASE("a chain longer than a word closes transitively") {
  constexpr uint32_t size = 130;
  Relation chain(size);
  for (uint32_t event = 0; event + 1 < size; ++event) chain.add(event, event + 1);
  REQUIRE(chain.acyclic());
  chain.close();
  CHECK(chain.has(0, size - 1));
  CHECK(chain.irreflexive());
  chain.add_transitively(size - 1, 0);
  CHECK(chain.has(64, 64));
  CHECK_FALSE(chain.acyclic());
}
