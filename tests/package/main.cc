#include "package.h"

int main() { return RunFibers(); }
