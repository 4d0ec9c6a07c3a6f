format: 1
name: frozen
summary: Made from salt:module@1.0.0 alone, to show that such a module goes on loading.
