// Join lists each user who has ordered, with the number of orders and their
// total in cents. It shows two inputs of different types, joined by key.
//
//	join users=users.csv orders=orders/
package main

import (
	"iter"

	"github.com/quern/quern"
)

// The inputs may have other columns too.
type (
	user struct {
		ID   int64
		Name []byte
	}
	order struct {
		User   int64
		Amount int64
	}
)

type spending struct{ Orders, Total int64 }

type customer struct {
	Name []byte
	spending
}

func nameByID(u user, out *quern.Emitter[int64, []byte]) error {
	out.Emit(u.ID, u.Name)
	return nil
}

func spendingByUser(o order, out *quern.Emitter[int64, spending]) error {
	out.Emit(o.User, spending{1, o.Amount})
	return nil
}

func add(a, b spending) spending { return spending{a.Orders + b.Orders, a.Total + b.Total} }

func match(id int64, names iter.Seq[[]byte], parts iter.Seq[spending], out *quern.Emitter[int64, customer]) error {
	var sum spending
	for part := range parts {
		sum = add(sum, part)
	}
	if sum.Orders > 0 {
		for name := range names {
			out.Emit(id, customer{name, sum})
		}
	}
	return nil
}

var job = quern.Join(
	quern.Map(quern.CSV[user]().Named("users"), nameByID),
	quern.Map(quern.CSV[order]().Named("orders"), spendingByUser).Combine(add),
	match)

func main() { quern.Main(job) }
