variable "state" { default = "" }
variable "args" { default = "--id web1" }

resource "null_resource" "machine" {
  connection {
    host        = "127.0.0.1"
    user        = "deploy"
    private_key = file("/case/ssh/key")
    host_key    = file("/case/ssh/host_key.pub")
    agent       = false
  }

  provisioner "salt-masterless" {
    skip_bootstrap     = true
    local_state_tree   = "salt"
    local_pillar_roots = "pillar"
    custom_state       = var.state
    salt_call_args     = var.args
  }
}
