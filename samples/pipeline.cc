// A pipeline of three stages joined by channels. One fiber counts, four test each number, and the
// last adds up the primes. The channels are small, so a fast stage waits for a slow one.
#include <cstdio>

#include "sylar/iomanager.h"
#include "sylar/sync.h"

namespace {

bool IsPrime(int number) {
    for (int divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) return false;
    }
    return true;
}

long SumPrimesBelow(int limit) {
    sylar::Channel<int> numbers(64), primes(64);
    sylar::TaskGroup stages;

    stages.spawn([&] {
        for (int number = 2; number < limit; ++number) numbers.push(number).value();
        numbers.close();
    });
    stages.spawn([&] {
        sylar::TaskGroup testers;
        for (int tester = 0; tester < 4; ++tester) {
            testers.spawn([&] {
                for (int number : numbers) {
                    if (IsPrime(number)) primes.push(number).value();
                }
            });
        }
        testers.wait();
        primes.close();
    });

    long sum = 0;
    stages.spawn([&] {
        for (int prime : primes) sum += prime;
    });
    stages.wait().value();
    return sum;
}

}  // namespace

int main() {
    sylar::IOManager workers(2, false);
    sylar::JoinHandle<long> sum = sylar::spawn(workers, [] { return SumPrimesBelow(100'000); });
    std::printf("the primes below 100000 add up to %ld\n", sum.join());
}
