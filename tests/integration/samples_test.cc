// The samples that run to their end by themselves.
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

using namespace sylar::test;

namespace {

std::string OutputOfSample(const std::string& name, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), BinPath(name));
    const Outcome run = RunProgram(arguments);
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

TEST_CASE("the settings sample reads its file, and hides the password", "[samples]") {
    CHECK_THAT(OutputOfSample("settings", {SourcePath("samples/settings.yml")}),
               Containing("retries go from 3 to 5\n") && Containing("proxy.timeout = 1500ms\n") &&
                   Containing("password: <secret>"));
}

TEST_CASE("the logging sample counts its error", "[samples]") {
    CHECK_THAT(OutputOfSample("logging"), Containing("errors so far: 1\n"));
}

TEST_CASE("the timers and dump samples come to their end", "[samples]") {
    CHECK(RunProgram({BinPath("timers")}).exitCode == 0);
    CHECK_THAT(OutputOfSample("fiber_dump"), Containing("workers: 1"));
}
