#include "server/address.hpp"
#include "support/support.hpp"

using stampede::server::Address;

TEST_CASE("only sockets, loopback and the trusted host are local") {
    for (const char* dsn : {"postgresql://localhost/a", "postgres://127.8.0.1:5/a", "postgresql://[::1]/a", "host=/tmp",
                            "host=LOCALHOST,127.0.0.1", "postgresql://db/a"}) {
        CHECK_MESSAGE(Address(dsn).local("db"), dsn);
    }
    for (const char* dsn :
         {"postgresql://db.invalid/a", "host=localhost.invalid", "host=127.0.0.1.invalid", "host=localhost,db.invalid",
          "host=localhost hostaddr=192.0.2.1", "host=localhost service=a", "postgresql://localhost/a?host=db.invalid",
          "postgresql://localhost@db.invalid/a"}) {
        CHECK_FALSE_MESSAGE(Address(dsn).local("db"), dsn);
    }
}

TEST_CASE("an address is described without its password") {
    CHECK(Address("postgresql://me:secret@localhost:5/shop").description() == "me@localhost:5/shop");
    CHECK_THROWS_AS(Address("postgresql://me:se@cret@localhost/shop"), stampede::Error);
}
