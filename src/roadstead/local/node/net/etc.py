"""What a pod is told of its name and of how to look up others."""

from roadstead.local.node.net.bridge import GATEWAY
from roadstead.local.node.net.directory import DOMAIN
from roadstead.local.node.objects import Pod


def _names(pod: Pod) -> list[str]:
    """The longest first."""
    short = (pod.spec.hostname or pod.metadata.name)[:63].rstrip("-.")
    subdomain = pod.spec.subdomain
    return [f"{short}.{subdomain}.{pod.metadata.namespace}.svc.{DOMAIN}", short] if subdomain else [short]


def hostname(pod: Pod) -> str:
    return _names(pod)[0 if pod.spec.set_hostname_as_fqdn else -1]


def etc_files(pod: Pod, address: str) -> dict[str, str]:
    hosts = [("127.0.0.1", ["localhost"]), ("::1", ["localhost", "ip6-localhost"]), (address, _names(pod))]
    hosts += [(each.ip, list(each.hostnames)) for each in pod.spec.host_aliases]
    own = pod.spec.dns_config
    servers, searches, options = own.nameservers, own.searches, {each.name: each.value for each in own.options}
    if pod.spec.dns_policy != "None":
        servers, options = (GATEWAY, *servers), {"ndots": "5"} | options
        searches = (f"{pod.metadata.namespace}.svc.{DOMAIN}", f"svc.{DOMAIN}", DOMAIN, *searches)
    resolver = [
        f"search {' '.join(searches)}",
        *(f"nameserver {each}" for each in servers),
        f"options {' '.join(f'{name}:{value}' if value else name for name, value in options.items())}",
    ]
    return {
        "hostname": f"{hostname(pod)}\n",
        "hosts": "".join(f"{each}\t{' '.join(names)}\n" for each, names in hosts),
        "resolv.conf": "\n".join([*resolver, ""]),
        # The machine's own may send `.local` to multicast DNS, or everything to a daemon that a pod cannot reach.
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n",
    }
