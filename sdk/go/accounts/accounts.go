// Package accounts looks up users and groups. One that does not exist is nil.
package accounts

import (
	"saltern/salt/internal/host"
	accounts "saltern/salt/internal/wit/salt_module_accounts"
)

type User struct {
	Name               string
	UID, GID           uint32
	Gecos, Home, Shell string
}

type Group struct {
	Name    string
	GID     uint32
	Members []string
}

func UserByName(name string) (*User, error)   { return user(accounts.MakeAccountName(name)) }
func UserByID(id uint32) (*User, error)       { return user(accounts.MakeAccountId(id)) }
func GroupByName(name string) (*Group, error) { return group(accounts.MakeAccountName(name)) }
func GroupByID(id uint32) (*Group, error)     { return group(accounts.MakeAccountId(id)) }

// GroupsOf gives the ids of every group that a user is in.
func GroupsOf(user string) ([]uint32, error) { return host.Get(accounts.GroupsOf(user)) }

// OwnIDs gives the user and group that Saltern runs as.
func OwnIDs() (uid, gid uint32) { return accounts.OwnIds() }

func user(account accounts.Account) (*User, error) {
	found, err := host.Get(accounts.FindUser(account))
	return host.Found(found, func(u accounts.User) User {
		return User{u.Name, u.Uid, u.Gid, u.Gecos, u.Home, u.Shell}
	}), err
}

func group(account accounts.Account) (*Group, error) {
	found, err := host.Get(accounts.FindGroup(account))
	return host.Found(found, func(g accounts.Group) Group { return Group{g.Name, g.Gid, g.Members} }), err
}
