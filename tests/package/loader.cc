// A program without the library that loads its fiber code from the file that argv[1] names, and
// calls the function that argv[2] names.
#include <dlfcn.h>
#include <err.h>

#include <cstdlib>

int main(int, char** argv) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    void* run = plugin ? dlsym(plugin, argv[2]) : nullptr;
    if (!run) errx(EXIT_FAILURE, "%s", dlerror());
    return reinterpret_cast<int (*)()>(run)();
}
