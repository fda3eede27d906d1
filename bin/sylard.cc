// The daemon: runs the servers and modules that a directory of YAML describes.
#include "sylar/application.h"

int main(int argc, char** argv) {
    sylar::Application application;
    application.init(argc, argv);
    return application.run();
}
