# Applies ./salt and ./pillar to a machine with salt-masterless, and again whenever they change.

variable "host" {
  description = "The machine's address. In a real project, an attribute of the resource that makes it."
  type        = string
}

variable "port" {
  type    = number
  default = 22
}

variable "user" {
  description = "root, or a user who may use sudo"
  type        = string
  default     = "root"
}

variable "private_key" {
  description = "The path of the key to log in with. By default, the SSH agent's keys are tried."
  type        = string
  default     = ""
}

variable "host_key" {
  description = "The machine's public key. By default, the first one seen is kept in ./known_hosts."
  type        = string
  default     = ""
}

resource "terraform_data" "salt" {
  triggers_replace = {
    host = var.host
    files = {
      for name in fileset(path.module, "{salt,pillar}/**") :
      name => filesha256("${path.module}/${name}")
    }
  }

  provisioner "local-exec" {
    # The values go through the environment, so that the shell takes none of them for code.
    command = <<-END
      salt-masterless --host "$HOST" --port "$PORT" --user "$LOGIN" --private-key "$KEY" \
        --host-key "$HOST_KEY" --host-key-policy "$POLICY" --known-hosts-file "$KNOWN_HOSTS" \
        --local-state-tree "$MODULE/salt" --local-pillar-roots "$MODULE/pillar"
    END
    environment = {
      HOST        = var.host
      PORT        = var.port
      LOGIN       = var.user
      KEY         = var.private_key
      HOST_KEY    = var.host_key
      POLICY      = var.host_key == "" ? "accept-new" : "check"
      KNOWN_HOSTS = var.host_key == "" ? abspath("${path.root}/known_hosts") : ""
      MODULE      = path.module
    }
  }
}
