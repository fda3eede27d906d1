#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

using namespace sylar::test;

namespace {

std::string OutputOfSample(const std::string& name) {
    const Outcome run = RunProgram({BinPath(name)});
    CHECK(run.exitCode == 0);
    return run.out;
}

}  // namespace

TEST_CASE("the pipeline sample adds up every prime", "[samples]") {
    CHECK(OutputOfSample("pipeline") == "the primes below 100000 add up to 454396537\n");
}

TEST_CASE("the fan-out sample gives up on the stuck back end alone", "[samples]") {
    CHECK(OutputOfSample("fan_out") == "near: 120\nfar: 95\nstuck: no answer in time\n");
}

TEST_CASE("the batcher sample writes every line, in order", "[samples]") {
    std::string lines = OutputOfSample("batcher");
    CHECK_THAT(lines, Containing("[four]\n"));
    std::erase(lines, '\n');
    CHECK(lines == "[one][two][three][four][five][six]");
}
