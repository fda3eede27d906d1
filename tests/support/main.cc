#define CATCH_CONFIG_RUNNER
// Several tests die by a signal on purpose, and the runtime reports stack overflows itself.
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include "tests/support/catch.h"

int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
