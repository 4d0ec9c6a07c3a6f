format: 1
name: dig
summary: Looks up DNS records with dig.
permissions:
  query: ["dig +short -t * -q *", "dig @* +short -t * -q *", "dig +short -x *", "dig @* +short -x *"]
