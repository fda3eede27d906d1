# Short names for CMake commands. Each first installs the packages that it lacks.
#
#   make         build the library, the samples and the tests
#   make run     start sylard on loopback, configured from conf/
#   make test    run the tests
#   make bench   print our figures beside the references; BENCH="log echo" picks some
#   make soak    run clients and faults against our servers; SOAK="--seconds 600 --seed 2"
#   make clean   remove every build

CMAKE_FLAGS ?=

.PHONY: all run test bench soak configure clean
.NOTPARALLEL:

all: configure
	cmake --build build

run: configure
	cmake --build build --target sylard
	build/bin/sylard -s -c conf

test: all
	ctest --preset default --parallel $$(getconf _NPROCESSORS_ONLN)

bench: configure
	cmake --build build --target benchmarks
	tests/bench/run $(BENCH)

soak: configure
	cmake --build build --target soak
	build/bin/soak $(SOAK)

configure:
	@bin/install-deps test $(filter bench,$(MAKECMDGOALS))
	@cmake --preset default $(CMAKE_FLAGS) >/dev/null

clean:
	rm -rf build build-*/
