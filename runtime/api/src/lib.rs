//! salt-api: Salt's REST interface, as an ordinary client of the master.
