// Prints the nanoseconds that Go takes to add and cancel a timer while 100,000 are pending.
package main

import (
	"fmt"
	"time"
)

func main() {
	const pending, rounds = 100_000, 1_000_000
	delay := func(i int) time.Duration { return time.Duration(60_000+i*7919%60_000) * time.Millisecond }
	for i := 0; i < pending; i++ {
		time.AfterFunc(delay(i), func() {})
	}
	start := time.Now()
	for i := 0; i < rounds; i++ {
		time.AfterFunc(delay(i), func() {}).Stop()
	}
	fmt.Println(float64(time.Since(start).Nanoseconds()) / rounds)
}
