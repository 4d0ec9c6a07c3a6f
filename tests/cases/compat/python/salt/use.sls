{% do salt['store.stock']() %}
{% do salt['store.sell']() %}
{% do salt['shop.stock']() %}
a: old.present
