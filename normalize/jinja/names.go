package jinja

import "strings"

// The names that Jinja and Salt 3008 define, sorted. Older releases have no others.
var (
	Filters = strings.Fields(`
		abs append_dict_key_value attr avg base64_decode base64_encode batch capitalize center
		check_whitelist_blacklist combinations combinations_with_replacement compare_dicts compare_lists compress
		contains_whitespace count d date_format default dict_to_sls_yaml_params dictsort difference dns_check e
		escape exactly_n_true exactly_one_true extend_dict_key_value file_hashsum filesizeformat filter_by_networks
		first flatten float forceescape format from_entries gen_mac get_uid groupby hmac hmac_compute http_query
		human_to_bytes indent int intersect ip_host ipaddr ipv4 ipv6 ipwrap is_bin_file is_empty is_hex is_ip
		is_ipv4 is_ipv6 is_iter is_list is_text_file items join json json_decode_dict json_decode_list
		json_encode_dict json_encode_list json_query last length list list_files load_json load_text load_yaml lower
		mac_str_to_bytes map max md5 method_call min mysql_to_dict network_hosts network_size path_join permutations
		pprint product python quote rand_str random random_hash random_sample random_shuffle random_str regex_escape
		regex_match regex_replace regex_search reject rejectattr replace reverse round safe select selectattr
		sequence set_dict_key_value sha1 sha256 sha512 skip slice sort sorted_ignorecase str_to_num strftime string
		striptags substring_in_list sum symmetric_difference title to_bool to_bytes to_camelcase to_entries to_num
		to_snake_case tojson traverse trim truncate union unique update_dict_key_value upper urlencode urlize uuid
		which wordcount wordwrap xml xmlattr yaml yaml_dquote yaml_encode yaml_squote zip zip_longest`)
	Tests = strings.Fields(`
		boolean callable defined divisibleby eq equalto escaped even false filter float ge greaterthan gt in integer
		iterable le lessthan list lower lt mapping match ne none number odd sameas sequence string test true
		undefined upper`)
)
