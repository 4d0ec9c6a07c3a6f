"""Salt's library, and the packages that come with it."""
import collections

import jinja2
import salt.modules.cmdmod
import salt.serializers.json
import salt.serializers.yaml
import salt.utils.args as args
import salt.utils.data as data
import salt.utils.dictdiffer as dictdiffer
import salt.utils.dictupdate as dictupdate
import salt.utils.files as files
import salt.utils.hashutils as hashutils
import salt.utils.itertools
import salt.utils.json
import salt.utils.network as network
import salt.utils.path as path
import salt.utils.platform
import salt.utils.stringutils as strings
import salt.utils.validate.net as validate
import salt.utils.versions as versions
import salt.utils.yaml
import table
import yaml

OLD = {"a": {"b": [1, {"c": 2}], "d": 3}, "e": 4, 5: "five"}
NEW = {"a": {"b": [6], "d": 3}, "f": 7, 5: "five"}


def count():
    __context__["shop.count"] += 10
    return __context__["shop.count"]


def look_up():
    return {}["key"]


def values():
    return table.evaluate("""
        args.clean_kwargs(a=1, __pub_fun=2), args.split_input("a, b"), args.shlex_split("a 'b c'")
        args.invalid_kwargs({"a": 1})
        [data.is_true(word) for word in ("True", "yes", "1", 0, -1, 0.5, None, [0])]
        [data.traverse_dict_and_list(OLD, key, "-") for key in ("a:b:0", "a:b:c", "5", "e:x", "a:b:9")]
        data.compare_dicts({1: 2, 3: 4}, {1: 5, 3: 4}), data.compare_dicts({}, {1: 2}), data.compare_lists([1, 2], [2, 3])
        data.repack_dictlist([{"a": 1}, "b"]), data.exactly_one([0, 1]), data.is_dictlist([{"a": 1}])
        data.decode({b"a": (b"b", 1)}), data.encode(["é"]), data.decode(b"\\xff", keep=True)
        [dictupdate.merge(dict(OLD), NEW, how, merge_lists=True) for how in ("smart", "list", "overwrite")]
        dictupdate.update({"a": {"b": 1}}, {"a": {"c": 2}}), dictupdate.append_dict_key_value({}, "a:b", 1)
        dictdiffer.deep_diff(OLD, NEW), dictdiffer.diff(NEW, OLD).added(), dictdiffer.diff(NEW, OLD).changed()
        strings.to_str(b"\\xc3\\xa9"), strings.to_bytes("é"), strings.to_num("x"), strings.dequote("'a'")
        strings.to_str(1)
        strings.get_diff(["a\\n"], ["b\\n"]), list(salt.utils.itertools.split("a\\n\\nb\\n", "\\n"))
        [versions.compare(a, "<", b) for a, b in [("1.9", "1.10"), ("1.0", "1.0.1"), ("1.a", "1.1")]]
        versions.LooseVersion("2.10") > "2.9", versions.Version("1.0rc1") < versions.Version("1.0")
        path.which("sh"), path.which("no-such-program"), path.join("/a", "/b", "../c")
        files.normalize_mode(644), hashutils.md5_digest("a"), hashutils.base64_b64decode("/w==")
        network.is_ipv4("10.0.0.1"), network.is_ipv6("10.0.0.1"), validate.ipv4_addr("10.0.0.1/33")
        salt.utils.platform.is_linux(), salt.utils.platform.is_windows()
        salt.utils.json.find_json('noise\\n{"a": 1}\\nmore'), salt.serializers.json.serialize({"a": [1]})
        dict(salt.utils.yaml.safe_load("mode: 0644\\nday: 2020-01-02\\nup: yes"))
        salt.utils.yaml.safe_dump(collections.OrderedDict(z=[1], a="é"), default_flow_style=False)
        salt.serializers.yaml.serialize({"a": {"b": 1}}), salt.serializers.yaml.serialize("a")
        yaml.safe_load("mode: 0644"), jinja2.Template("{{ 'a b' | title }}").render()
        salt.modules.cmdmod._run_quiet("echo quiet")
    """, globals())


def old_names():
    import salt.utils
    from salt.ext import six
    from salt.ext.six.moves.urllib.parse import quote

    return [salt.utils.is_windows(), list(six.iterkeys({"a": 1})), quote("a b")]
